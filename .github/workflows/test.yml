name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      # It installs system packages.
      - run: sudo env "PATH=$PATH" .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci && npm test
      - run: npm run standalone -- host
      - run: sh install.sh --from out --to "$RUNNER_TEMP/bin"
      - run: TFX_TEST_PROGRAM=$RUNNER_TEMP/bin/tfx node --test test/cli/*.test.js test/shim/*.test.js

  # The other tests stand shell scripts in for the engines, which Windows cannot start.
  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm run standalone -- windows_amd64
      - run: node scripts/try-windows.js
