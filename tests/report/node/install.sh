#!/usr/bin/env bash
# Installs the page's linters and browser driver beside this script, unless they are there.
set -euo pipefail
cd "$(dirname "$0")"

# Tests run in parallel.
exec 9<package.json
flock 9
cmp -s package-lock.json node_modules/.installed && exit 0

npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
cp package-lock.json node_modules/.installed
