# Every other test uses a mirror on loopback. This one finds out when a vendor changes an address, a format or a key.
name: Smoke test

on:
  schedule:
    - cron: '17 5 * * 1'
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  vendors:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci && npm run standalone -- host
      - if: runner.os != 'Windows'
        run: sh install.sh --from out --to "$RUNNER_TEMP/bin"
      - if: runner.os == 'Windows'
        shell: powershell
        run: ./install.ps1 -From out -To "$env:RUNNER_TEMP/bin"
      - run: echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Install and run the newest release of every tool
        run: |
          for tool in terraform tofu terragrunt terramate atmos tflint; do
            tfx install "$tool" latest
            if [ "$tool" = atmos ]; then tfx exec atmos@latest version; else tfx exec "$tool@latest" --version; fi
          done
      - name: Move a root with a real provider from one engine to the other
        run: |
          mkdir "$RUNNER_TEMP/root" && cd "$RUNNER_TEMP/root"
          echo 'resource "null_resource" "a" {}' >main.tf
          tfx use terraform 1.9
          eval "$(tfx env --shell bash)"
          terraform init
          tfx migrate tofu
          terraform init -lockfile=readonly
          terraform plan | grep OpenTofu
