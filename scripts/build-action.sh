#!/usr/bin/env bash
# The first step of action.yml: gets a tfx, and names it in the output `command`. That is the standalone program
# where the action's ref has a release, and otherwise this checkout, built.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

version=$(sed -n 's/^  "version": "\(.*\)",\r\{0,1\}$/\1/p' package.json)
release=${GITHUB_SERVER_URL-}/${ACTION_REPOSITORY-}/releases/download/v$version

has_release() {
  [[ ${ACTION_REF-} == "v$version" ]] &&
    curl --fail --silent --location --max-time 30 --retry 2 --output /dev/null --url "$release/SHA256SUMS"
}

install_release() {
  local directory
  directory=$(mktemp -d "$RUNNER_TEMP/tfx.XXXXXX")
  if [[ ${RUNNER_OS-} == Windows ]]; then
    powershell -NoProfile -ExecutionPolicy Bypass -File install.ps1 -From "$release" -To "$directory" >/dev/null
  else
    sh install.sh --from "$release" --to "$directory" >/dev/null
  fi
  command=$directory/tfx
}

build_checkout() {
  if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 20018 ? 1 : 0)'; then
    echo '::error title=tfx::This ref of tfx has no release, and building it needs Node 20.18 or later on PATH. Add actions/setup-node before this step.'
    exit 1
  fi
  if [[ ! -d node_modules/esbuild ]]; then
    npm ci --global=false --include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error
  fi
  node scripts/build.js --bundles
  command=$PWD/bin/tfx.js
}

if has_release; then install_release; else build_checkout; fi
echo "command=$command" >>"$GITHUB_OUTPUT"
