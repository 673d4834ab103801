#!/usr/bin/env bash
# Our walk beside AsyncGetCallTrace on the same signals, on the JDK in $JAVA_HOME or the system's.
set -euo pipefail

javac=$(realpath "$(command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac")")
jdk=${javac%/bin/javac}
cmake --build "$SIGWALK_BUILD" --target java_walk >/dev/null
make -s -C "$SIGWALK_SOURCE/stress/jvm" OUT="$PWD/classes" JAVA_HOME="$jdk"

java=("$jdk/bin/java" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints
    -cp classes:/usr/share/java/h2.jar)

# measure NAME WARM_UP_CPU_SECONDS SECONDS CLASS [ARGUMENT]
measure() {
    "${java[@]}" "-agentpath:$SIGWALK_BUILD/tests/lib/libjava_walk.so=$2" "$4" "$3" "${@:5}" |
        sed -n "s/^\t/Java walk, $1\t/p"
}

# The compilers stay busy with javac for about a minute.
if "$SIGWALK_SOURCE/stress/jvm/javac-sources.sh" "$jdk" sources; then
    measure javac 60 60 Javac sources
fi
measure H2 20 30 H2Queries
