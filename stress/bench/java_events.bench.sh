#!/usr/bin/env bash
# The CPU time of Java loops under alloc, live and lock, beside a bare run and async-profiler.
set -euo pipefail

bin=${JAVA_HOME:+$JAVA_HOME/bin/}
"${bin}javac" -d classes "$SIGWALK_SOURCE/stress/bench/java/EventLoops.java"
java=("${bin}java" -Xms256m -Xmx256m -XX:+UseSerialGC -XX:+AlwaysPreTouch -cp classes)

# measure WHAT UNIT OPTIONS LOOP OPERATIONS
measure() {
    local ours loop=(EventLoops "$4" "$5")
    for _ in 1 2 3 4 5; do
        ours=$("${java[@]}" "-agentpath:$SIGWALK_BUILD/lib/libsigwalk-agent.so=$3" "${loop[@]}")
        printf '%s\t%s\t%s\tno profiler\t%s\n' "$1" "$2" "$ours" "$("${java[@]}" "${loop[@]}")"
        [[ -v ASYNC_PROFILER ]] || continue
        printf '%s\t%s\t%s\tasync-profiler\t%s\n' "$1" "$2" "$ours" \
            "$("${java[@]}" "-agentpath:$ASYNC_PROFILER=start,quiet,$3,file=peer.jfr" "${loop[@]}")"
    done
}

measure "Java alloc at 512 KB" "ns/16 KB" alloc=512k alloc 500000
# At this period the cost of a sample stands out from the noise.
measure "Java alloc at 16 KB" "ns/16 KB" alloc=16k alloc 150000
measure "Java live at 16 KB" "ns/16 KB" alloc=16k,live alloc 150000
measure "Java lock, contended monitor" ns/entry lock=1ms monitor 100000
measure "Java lock, contended ReentrantLock" ns/entry lock=1ms park 100000
