#!/usr/bin/env bash
# Our walk beside AsyncGetCallTrace on the same signals, on the JDK in $JAVA_HOME or the system's.
set -euo pipefail

warm_up_seconds=${WARM_UP_SECONDS:-20} seconds=${RUN_SECONDS:-30}
javac=$(realpath "$(command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac")")
jdk=${javac%/bin/javac}
cmake --build "$SIGWALK_BUILD" --target java_walk >/dev/null
make -s -C "$SIGWALK_SOURCE/stress/jvm" OUT="$PWD/classes" JAVA_HOME="$jdk"

measure() {
    "$jdk/bin/java" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \
        "-agentpath:$SIGWALK_BUILD/tests/lib/libjava_walk.so=$warm_up_seconds" \
        -cp classes:/usr/share/java/h2.jar "${@:2}" | sed -n "s/^\t/Java walk, $1\t/p"
}

if "$SIGWALK_SOURCE/stress/jvm/javac-sources.sh" "$jdk" sources; then
    measure javac Javac "$seconds" sources
fi
measure H2 H2Queries "$seconds"
