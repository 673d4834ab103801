#!/usr/bin/env bash
# The CPU time that sampling adds. At real rates noise hides it, so the cost of one sample is taken
# at a forced high rate and scaled, and the writer's fixed cost is added. gperftools cannot be a peer
# here: at such a rate its handler can outlast the interval, and never return to the program.
set -euo pipefail

sigwalk=$SIGWALK_BUILD/bin/sigwalk
agent=$SIGWALK_BUILD/lib/libsigwalk-agent.so
steady=(/usr/bin/python3 "$SIGWALK_SOURCE/stress/bench/steady.py")
forced_us=100
if ! "$sigwalk" record -e task-clock true 2>refusal; then
    cat refusal >&2
    exit 0
fi

seconds_of() {
    local TIMEFORMAT='%3U %3S'
    { time env "$@" >output 2>errors; } 2>&1 | awk '{ print $1 + $2 }'
}

stat_of() {
    "$sigwalk" stats --json 2>/dev/null | sed -n "s/.*\"$1\": *\([0-9]*\).*/\1/p"
}

# The writer's share of a CPU, in a process that gives it one sample to write at each flush.
LD_PRELOAD=$agent SIGWALK_OPTIONS=wall=100ms /usr/bin/python3 -c '
import time
process, own = time.process_time(), time.thread_time()
time.sleep(5)
print((time.process_time() - process - time.thread_time() + own) / 5)' >writer

measure() {
    local name=$1 bare ours
    shift
    for _ in 1 2 3 4 5; do
        bare=$(seconds_of "$@")
        ours=$(seconds_of LD_PRELOAD="$agent" SIGWALK_OPTIONS="event=task-clock,interval=${forced_us}us" "$@")
        awk -v name="$name" -v bare="$bare" -v ours="$ours" -v samples="$(stat_of samples)" \
            -v writer="$(cat writer)" 'BEGIN {
                for (ms = 10; ms >= 4; ms -= 6)
                    printf "CPU time of %s at %d ms\t%%\t%f\tunprofiled\t100\n", name, ms,
                        100 * (1 + (ours - bare) / samples / (ms / 1000) + writer)
            }'
    done
}

printf '#include <map>\n#include <sstream>\n#include <fstream>\n#include <random>
std::string f(std::map<std::string, int> m) { std::ostringstream o; std::mt19937 r;
for (auto &e : m) o << e.first << m[o.str()] << r(); return o.str(); }\n' >input.cpp
g++ -E input.cpp >input.ii

measure python3 "${steady[@]}" 150
measure 'a g++ compile' "$(g++ -print-prog-name=cc1plus)" -quiet -O2 -fpreprocessed input.ii -o input.s

LD_PRELOAD=$agent "${steady[@]}" 1500 >output
printf 'Capture size, with its definitions\tB/sample\t%s\t' "$(($(stat -c %s sigwalk.data) * 100 / $(stat_of samples)))e-2"
CPUPROFILE=peer LD_PRELOAD=libprofiler.so.0 "${steady[@]}" 1500 2>&1 >output |
    awk -F '[=/]' '/^PROFILE:/ { printf "gperftools\t%f\n", $6 / $4 }'

SIGWALK_OPTIONS="event=task-clock,interval=${forced_us}us" LD_PRELOAD=$agent "${steady[@]}" 1500 |
    xargs printf 'A long run, host memory at the end\tKB\t%s %s\n' |
    awk -F '\t' '{ split($3, kb, " "); print $1 "\t" $2 "\t" kb[2] "\thalf way\t" kb[1] }'
