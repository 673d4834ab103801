#!/usr/bin/env bash
# Installs the page's linters and browser driver beside this script, unless they are there.
set -euo pipefail
cd "$(dirname "$0")"

# Tests run in parallel.
exec 9<package.json
flock 9
cmp -s package-lock.json node_modules/.installed && exit 0

# Debian's npm conflicts with the Node.js builds that bring their own, so no list names it.
if ! command -v npm >/dev/null; then
    echo "installing npm" >&2
    as_root=()
    ((EUID == 0)) || as_root=(sudo -n)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends npm >&2
fi
npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
cp package-lock.json node_modules/.installed
