name: Release

on:
  push:
    tags: ['v*.*.*']

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      # For the programs that sign for macOS.
      - uses: mamba-org/setup-micromamba@v2
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci && npm test
      - run: npm run standalone
      - uses: actions/upload-artifact@v5
        with:
          name: release
          path: out

  # Apart from the build, so that no dependency's code runs with these rights.
  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: out
      - uses: actions/attest-build-provenance@v3
        with:
          subject-path: out/*
      - run: gh release create "$GITHUB_REF_NAME" out/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
