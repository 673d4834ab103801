#!/usr/bin/env bash
# Our walk beside AsyncGetCallTrace on the same signals, on the JDK in $JAVA_HOME or the system's.
set -euo pipefail

javac=$(realpath "$(command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac")")
jdk=${javac%/bin/javac}
cmake --build "$SIGWALK_BUILD" --target java_walk >/dev/null
make -s -C "$SIGWALK_SOURCE/stress/jvm" OUT="$PWD/classes" JAVA_HOME="$jdk"

java=("$jdk/bin/java" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints
    -cp classes:/usr/share/java/h2.jar)

# Each profiler times its own walks, so these are on different signals, from the JVM's start.
beside_async_profiler() {
    local ours theirs peer=start,event=ctimer,interval=4ms,features=stats,file=peer.collapsed
    for _ in 1 2 3; do
        "${java[@]}" "-agentpath:$SIGWALK_BUILD/lib/libsigwalk-agent.so=interval=4ms" "${@:2}" >output
        ours=$("$SIGWALK_BUILD/bin/sigwalk" stats --json |
            awk '/"samples"/ { samples = $2 } /"walk_ns"/ { print $2 / samples }')
        theirs=$("${java[@]}" "-agentpath:$ASYNC_PROFILER=$peer" "${@:2}" 2>&1 |
            sed -En 's/.*avg time = ([0-9]+) ns.*/\1/p')
        printf 'Walk of any thread, %s\tns/stack\t%s\tasync-profiler\t%s\n' "$1" "$ours" "$theirs"
    done
}

# measure NAME WARM_UP_CPU_SECONDS SECONDS CLASS [ARGUMENT]
measure() {
    "${java[@]}" "-agentpath:$SIGWALK_BUILD/tests/lib/libjava_walk.so=$2" "$4" "$3" "${@:5}" |
        sed -n "s/^\t/Java walk, $1\t/p"
    [[ ! -v ASYNC_PROFILER ]] || beside_async_profiler "$1" "$4" 7 "${@:5}"
}

# The compilers stay busy with javac for about a minute.
if "$SIGWALK_SOURCE/stress/jvm/javac-sources.sh" "$jdk" sources; then
    measure javac 60 60 Javac sources
fi
measure H2 20 30 H2Queries
