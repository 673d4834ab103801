#!/usr/bin/env bash
# all-jdks.sh [CTEST OPTIONS]: runs the tests that need a JVM on each JDK with long-term support,
# or on those that SIGWALK_JDKS lists.
set -euo pipefail
cd "$SIGWALK_SOURCE"

failed=()
for version in ${SIGWALK_JDKS:-8 11 17 21 25}; do
    home=$(stress/jvm/install-jdk.sh "$version")
    echo "== JDK $version: $home"
    JAVA_HOME=$home ctest --test-dir "$SIGWALK_BUILD" -j "$(nproc)" --output-on-failure \
        --no-tests=error -R '^(hotspot|jvm|trace)\.' "$@" || failed+=("$version")
done
if ((${#failed[@]})); then
    echo "build.sh: tests failed on JDK ${failed[*]}" >&2
    exit 1
fi
