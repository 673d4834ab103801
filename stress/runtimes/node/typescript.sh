#!/usr/bin/env bash
# Prints the arguments by which node has the TypeScript compiler check its own declarations.
set -euo pipefail

tools=$(cd "$(dirname "$0")/../../../tests/report/node" && pwd)
"$tools/install.sh"
lib=$tools/node_modules/typescript/lib
echo "$lib/tsc.js --noEmit --strict --target es2022 --typeRoots $lib/none $lib/typescript.d.ts"
