#!/usr/bin/env bash
# The whole cost of one sample at the default 10 ms, in runs of real programs. Besides its
# rounds, it leaves a table of the parts in sample.parts. SIGWALK_BASELINE may name the build folder
# of another version, which is then a peer too.
set -euo pipefail

cmake --build "$SIGWALK_BUILD" --target delivery wake_up sample_timer queue_timer >/dev/null
here=$SIGWALK_SOURCE/stress/bench
timers=$SIGWALK_BUILD/tests/lib

# parts BUILD OPTIONS COMMAND...: prints the us that a sample spends in its walk, in the whole
# handler, and in the writer.
parts() {
    LD_PRELOAD="$timers/libsample_timer.so $1/lib/libsigwalk-agent.so" SIGWALK_OPTIONS=$2 \
        "${@:3}" >output
    "$1/bin/sigwalk" stats --json 2>errors | awk -v times="$(<"times")" '
        /^  "samples"/ { samples = $2 } /"walk_ns"/ { walk = $2 }
        END { split(times, t); print walk / samples / 1000, t[2] / t[1] / 1000, t[3] / t[1] / 1000 }'
}

async_profiler_walk() {
    local options=start,event=ctimer,interval=10ms,features=stats,loglevel=info,file=peer.collapsed
    if [[ $1 == */java ]]; then
        "$1" "-agentpath:$ASYNC_PROFILER=$options" "${@:2}" 2>&1
    else
        LD_PRELOAD=$ASYNC_PROFILER ASPROF_COMMAND=$options,cstack=dwarf "$@" 2>&1
    fi | sed -En 's/.*avg time = ([0-9]+) ns.*/\1e-3/p'
}

sum() {
    awk "BEGIN { print $* }"
}

row() {
    [[ -z $4 ]] || printf '%s\tus\t%s\t%s\t%s\n' "$@"
}

# compare NAME OPTIONS COMMAND...: one round beside the peers. With `depth=1` our walk ends after the
# interrupted frame, which shows what is left when the callers cost nothing.
compare() {
    local name=$1 options=$2 peer='' old_walk='' old_all='' walk handler writer
    shift 2
    [[ ! -v ASYNC_PROFILER ]] || peer=$(async_profiler_walk "$@")
    if [[ -v SIGWALK_BASELINE ]]; then
        read -r old_walk handler writer < <(parts "$SIGWALK_BASELINE" interval=10ms "$@")
        old_all=$(sum "$handler + $writer")
    fi
    for depth in "" ",depth=1"; do
        read -r walk handler writer < <(parts "$SIGWALK_BUILD" "$options$depth" "$@")
        row "Walk, $name${depth:+, one frame}" "$walk" async-profiler "$peer"
        row "Walk, $name${depth:+, one frame}" "$walk" baseline "$old_walk"
        row "Handler and writer, $name${depth:+, one frame}" "$(sum "$handler + $writer")" baseline "$old_all"
        [[ $depth ]] || echo "$handler $writer" >>rounds
    done
}

# compare_long NAME OPTIONS COMMAND...
compare_long() {
    local walk
    [[ -v ASYNC_PROFILER ]] || return 0
    for _ in {1..3}; do
        read -r walk _ < <(parts "$SIGWALK_BUILD" "${@:2}")
        row "Walk, $1, long run" "$walk" async-profiler "$(async_profiler_walk "${@:3}")"
    done
}

median() {
    cut -d ' ' -f "$1" "$2" | sort -g | sed -n 3p
}

# measure NAME OPTIONS COMMAND...
measure() {
    local name=$1 options=$2
    shift 2
    rm -f rounds queues
    for _ in {1..5}; do
        # The peers have no such frames.
        if [[ $name == *"Python frames" ]]; then
            parts "$SIGWALK_BUILD" "$options" "$@" | cut -d ' ' -f 2,3 >>rounds
        else
            compare "$name" "$options" "$@"
        fi
        LD_PRELOAD=$timers/libqueue_timer.so SIGWALK_OPTIONS=$options "$@" >output
        echo "$(<queue)e-3" >>queues
    done
    awk -v name="$name" -v delivery="$delivery" -v handler="$(median 1 rounds)" \
        -v queue="$(median 1 queues)" -v writer="$(median 2 rounds)" 'BEGIN {
            total = delivery + handler + writer
            printf "| %s | %.0f | %.0f | %.0f | %.0f | %.0f | %.2f%% |\n", name, delivery,
                handler - queue, queue, writer, total, total / 100 }' | tee -a parts >&2
}

delivery=$(for _ in {1..5}; do "$SIGWALK_BUILD/tests/bin/delivery"; done | sort -g | sed -n 3p)e-3
echo "| us a sample | Delivery | Handler | Queue | Writer | All | Of 10 ms |" >&2
g++ -E -x c++ - >input.ii <<'END'
#include <random>
#include <regex>
std::string f(std::map<std::string, int> m) {
    std::ostringstream out;
    std::mt19937 random;
    for (auto &entry : m) out << entry.first << m[out.str()] << random();
    return std::regex_replace(out.str(), std::regex("a"), "b");
}
END
measure g++ interval=10ms "$(g++ -print-prog-name=cc1plus)" -quiet -O2 -fpreprocessed input.ii -o input.s
measure sqlite3 interval=10ms sqlite3 :memory: ".read '$here/queries.sql'"
measure python3 noruntimes /usr/bin/python3 "$here/steady.py" 800
measure "python3, with Python frames" interval=10ms /usr/bin/python3 "$here/steady.py" 800
for _ in {1..8}; do
    echo ".open :memory:"
    cat "$here/queries.sql"
done >long.sql
compare_long sqlite3 interval=10ms sqlite3 :memory: ".read long.sql"
compare_long python3 noruntimes /usr/bin/python3 "$here/steady.py" 4000

for _ in {1..3}; do
    "$SIGWALK_BUILD/tests/bin/wake_up" >floor &
    parts "$SIGWALK_BUILD" noruntimes /usr/bin/python3 "$here/steady.py" 2000 >/dev/null
    wait
    awk -v floor="$(<floor)" '{ printf "The writer, beside one busy thread\t%% of a core\t%f\t" \
        "a bare wake-up and write\t%s\n", 100 * $3 / $4, floor }' "times"
done

javac=$(realpath "$(command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac")")
jdk=${javac%/bin/javac}
make -s -C "$SIGWALK_SOURCE/stress/jvm" OUT="$PWD/classes" JAVA_HOME="$jdk"
java=("$jdk/bin/java" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints
    -cp classes:/usr/share/java/h2.jar)
measure H2 interval=10ms "${java[@]}" H2Queries 4
compare_long H2 interval=10ms "${java[@]}" H2Queries 15
if "$SIGWALK_SOURCE/stress/jvm/javac-sources.sh" "$jdk" sources; then
    measure javac interval=10ms "${java[@]}" Javac 4 sources
    compare_long javac interval=10ms "${java[@]}" Javac 15 sources
fi
cp parts "$SIGWALK_BUILD/bench/sample.parts"
