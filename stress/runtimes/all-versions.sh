#!/usr/bin/env bash
# all-versions.sh [CTEST OPTIONS]: runs each runtime's tests on each of its rows in versions.tsv.
# The tests of RUNTIME are named RUNTIME.*, and run the program that SIGWALK_TEST_RUNTIME names.
set -euo pipefail
cd "$SIGWALK_SOURCE"

failed=()
while read -r -u 3 runtime version _; do
    program=$(stress/runtimes/install.sh "$runtime" "$version")
    echo "== $runtime $version: $program"
    env "SIGWALK_TEST_${runtime^^}=$program" ctest --test-dir "$SIGWALK_BUILD" -j "$(nproc)" \
        --output-on-failure --no-tests=error -R "^$runtime\." "$@" || failed+=("$runtime-$version")
done 3< <(tail -n +2 stress/runtimes/versions.tsv)
if ((${#failed[@]})); then
    echo "build.sh: tests failed on ${failed[*]}" >&2
    exit 1
fi
