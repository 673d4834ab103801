#!/usr/bin/env bash
# all-versions.sh [CTEST OPTIONS]: runs the Go tests on each supported version.
set -euo pipefail

failed=()
for version in 1.{19..26}; do
    echo "== Go $version"
    go=$("$(dirname "$0")/install-go.sh" "$version")
    GO=$go ctest --test-dir "$SIGWALK_BUILD" -j "$(nproc)" --output-on-failure --no-tests=error \
        -R '^go\.' "$@" || failed+=("$version")
done
if ((${#failed[@]})); then
    echo "build.sh: tests failed on Go ${failed[*]}" >&2
    exit 1
fi
