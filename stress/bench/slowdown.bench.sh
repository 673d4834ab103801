#!/usr/bin/env bash
# The CPU time that sampling adds. At real rates noise hides it, so the cost of one sample is taken
# at a forced high rate and scaled, and the writer's fixed cost is added. gperftools cannot be a peer
# here: at such a rate its handler can outlast the interval, and never return to the program.
set -euo pipefail

sigwalk=$SIGWALK_BUILD/bin/sigwalk
agent=$SIGWALK_BUILD/lib/libsigwalk-agent.so
steady=(/usr/bin/python3 "$SIGWALK_SOURCE/stress/bench/steady.py")
forced_us=100
forced=(LD_PRELOAD="$agent" SIGWALK_OPTIONS="event=task-clock,interval=${forced_us}us")
if ! "$sigwalk" record -e task-clock true 2>refusal; then
    cat refusal >&2
    exit 0
fi
cmake --build "$SIGWALK_BUILD" --target bare_timer >/dev/null

seconds_of() {
    local TIMEFORMAT='%3U %3S'
    { time env "$@" >output 2>errors; } 2>&1 | awk '{ print $1 + $2 }'
}

stat_of() {
    "$sigwalk" stats --json 2>/dev/null | sed -n "s/^  \"$1\": *\([0-9]*\).*/\1/p"
}

# The writer's share of a CPU beside a busy thread, at the default rate.
LD_PRELOAD=$agent /usr/bin/python3 -c '
import time
def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        sum(range(9999))
    return time.process_time() - time.thread_time()
before = spin(1)
print((spin(8) - before) / 8)' >writer

# async_profiler INTERVAL COMMAND...: prints its CPU time, its samples, and the time of a walk.
async_profiler() {
    seconds_of LD_PRELOAD="$ASYNC_PROFILER" \
        ASPROF_COMMAND="start,event=$1,cstack=dwarf,features=stats,loglevel=info,file=peer.collapsed" "${@:2}"
    sed -En 's/.*Collected ([0-9]+) stacks, avg time = ([0-9]+) ns.*/\1 \2/p' output errors
}

measure() {
    local name=$1 bare ours samples peer=()
    shift
    for _ in {1..9}; do
        bare=$(seconds_of "$SIGWALK_BUILD/tests/bin/bare_timer" $((forced_us * 1000)) "$@")
        ours=$(seconds_of "${forced[@]}" "$@")
        samples=$(stat_of samples)
        [[ ! -v ASYNC_PROFILER ]] ||
            read -ra peer <<<"$(async_profiler "cpu-clock,interval=${forced_us}us" "$@" | xargs)"
        awk -v name="$name" -v bare="$bare" -v ours="$ours" -v samples="$samples" \
            -v theirs="${peer[0]-}" -v their_samples="${peer[1]-}" -v writer="$(cat writer)" 'BEGIN {
                for (ms = 10; ms >= 4; ms -= 6) {
                    added = 100 * ((ours - bare) / samples / (ms / 1000) + writer)
                    printf "CPU time of %s at %d ms\t%%\t%f\tunprofiled\t100\n", name, ms, 100 + added
                    if (their_samples)
                        printf "Slowdown of %s at %d ms\t%%\t%f\tasync-profiler\t%f\n", name, ms,
                            added, 100 * (theirs - bare) / their_samples / (ms / 1000)
                }
            }'
    done
}

printf '#include <map>\n#include <sstream>\n#include <fstream>\n#include <random>
std::string f(std::map<std::string, int> m) { std::ostringstream o; std::mt19937 r;
for (auto &e : m) o << e.first << m[o.str()] << r(); return o.str(); }\n' >input.cpp
g++ -E input.cpp >input.ii

measure python3 "${steady[@]}" 100
measure 'a g++ compile' "$(g++ -print-prog-name=cc1plus)" -quiet -O2 -fpreprocessed input.ii -o input.s

CPUPROFILE=peer LD_PRELOAD=libprofiler.so.0 "${steady[@]}" 6000 2>peer.log >/dev/null &
LD_PRELOAD=$agent "${steady[@]}" 6000 >output
wait $!
printf 'Capture size, with its definitions\tB/sample\t%s\t' "$(($(stat -c %s sigwalk.data) * 100 / $(stat_of samples)))e-2"
awk -F '[=/]' '/^PROFILE:/ { printf "gperftools\t%f\n", $6 / $4 }' peer.log

env "${forced[@]}" "${steady[@]}" 1500 |
    xargs printf 'A long run, host memory at the end\tKB\t%s %s\n' |
    awk -F '\t' '{ split($3, kb, " "); print $1 "\t" $2 "\t" kb[2] "\thalf way\t" kb[1] }'
