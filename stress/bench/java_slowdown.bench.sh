#!/usr/bin/env bash
# The CPU time that sampling adds to H2 and javac, beside JFR's.
set -euo pipefail

if ! "$SIGWALK_BUILD/bin/sigwalk" record -e task-clock true 2>refusal; then
    cat refusal >&2
    exit 0
fi
cmake --build "$SIGWALK_BUILD" --target bare_timer >/dev/null
run=$SIGWALK_SOURCE/stress/bench/java/run-java.sh
"$run" SamplingCost H2
"$run" SamplingCost javac -proc:none -d compiled "$SIGWALK_SOURCE"/stress/jvm/[A-L]*.java \
    -sourcepath "$SIGWALK_SOURCE/stress/jvm"
