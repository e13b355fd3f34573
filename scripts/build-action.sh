#!/usr/bin/env bash
# The first step of action.yml: makes a bare checkout of this repository runnable.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 20018 ? 1 : 0)'; then
  echo '::error title=tfx::tfx needs Node 20.18 or later on PATH. Add actions/setup-node before this step.'
  exit 1
fi

if [[ ! -d node_modules/esbuild ]]; then
  npm ci --global=false --include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error
fi
node scripts/build.js --bundles
