#!/usr/bin/env bash
# Type-checks and lints the page and its tests. With --fix, formats them first.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools=tests/report/node
page=src/report/page
"$tools/install.sh"
PATH=$PWD/$tools/node_modules/.bin:$PATH

format=--check
[[ ${1-} != --fix ]] || format=--write

status=0
prettier "$format" --log-level warn --tab-width 4 --print-width 100 \
    "$page"/*.{html,css,js} "$tools"/{,scenarios/}*.js || status=1
tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2022 "$page"/*.js || status=1
eslint --config "$tools/eslint.config.js" "$page" "$tools"/{,scenarios/}*.js || status=1
stylelint --config "$tools/stylelint.config.js" "$page"/*.css || status=1
html-validate --config "$tools/html-validate.json" "$page"/*.html || status=1
exit "$status"
