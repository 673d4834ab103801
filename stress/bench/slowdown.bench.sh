#!/usr/bin/env bash
# The CPU time that sampling adds. At real rates noise hides it, so both profilers are driven at a
# forced high rate, and the cost of one sample is scaled. Ours adds its writer's fixed cost.
set -euo pipefail

sigwalk=$SIGWALK_BUILD/bin/sigwalk
agent=$SIGWALK_BUILD/lib/libsigwalk-agent.so
steady=(/usr/bin/python3 "$SIGWALK_SOURCE/stress/bench/steady.py")
forced_us=100
if ! "$sigwalk" record -e task-clock true 2>refusal; then
    cat refusal >&2
    exit 0
fi
cmake --build "$SIGWALK_BUILD" --target forced_sigprof >/dev/null

seconds_of() {
    local TIMEFORMAT='%3U %3S'
    { time env "$@" >output 2>errors; } 2>&1 | awk '{ print $1 + $2 }'
}

stat_of() {
    "$sigwalk" stats --json | sed -n "s/.*\"$1\": *\([0-9]*\).*/\1/p"
}

# The writer's share of a CPU, in a process that gives it one sample to write at each flush.
LD_PRELOAD=$agent SIGWALK_OPTIONS=wall=100ms /usr/bin/python3 -c '
import time
process, own = time.process_time(), time.thread_time()
time.sleep(5)
print((time.process_time() - process - time.thread_time() + own) / 5)' >writer

measure() {
    local name=$1 bare ours theirs
    shift
    for _ in 1 2 3 4 5 6 7; do
        bare=$(seconds_of "$@")
        ours=$(seconds_of LD_PRELOAD="$agent" SIGWALK_OPTIONS="event=task-clock,interval=${forced_us}us" "$@")
        theirs=$(seconds_of CPUPROFILE=peer FORCED_INTERVAL_US=$forced_us \
            LD_PRELOAD="$SIGWALK_BUILD/tests/lib/libforced_sigprof.so:libprofiler.so.0" "$@")
        awk -F '[=/]' -v name="$name" -v bare="$bare" -v ours="$ours" -v theirs="$theirs" \
            -v samples="$(stat_of samples)" -v writer="$(cat writer)" '
            /^PROFILE:/ { interrupts += $4 }
            END {
                for (ms = 10; ms >= 4; ms -= 6)
                    printf "Slowdown of %s at %d ms\t%%\t%f\tgperftools\t%f\n", name, ms,
                        100 * ((ours - bare) / samples / (ms / 1000) + writer),
                        100 * (theirs - bare) / interrupts / (ms / 1000)
            }' errors
    done
}

printf '#include <map>\n#include <sstream>\n#include <fstream>\n#include <random>
std::string f(std::map<std::string, int> m) { std::ostringstream o; std::mt19937 r;
for (auto &e : m) o << e.first << m[o.str()] << r(); return o.str(); }\n' >input.cpp
g++ -E input.cpp >input.ii

measure python3 "${steady[@]}" 150
# The compiler proper, so that the forced timer wakes no parent that is only waiting.
measure 'a g++ compile' "$(g++ -print-prog-name=cc1plus)" -quiet -O2 -fpreprocessed input.ii -o input.s

LD_PRELOAD=$agent "${steady[@]}" 4000 >output
printf 'A long run, capture size\tB/sample\t%s\t' "$(($(stat -c %s sigwalk.data) * 100 / $(stat_of samples)))e-2"
CPUPROFILE=peer LD_PRELOAD=libprofiler.so.0 "${steady[@]}" 4000 2>&1 >output |
    awk -F '[=/]' '/^PROFILE:/ { printf "gperftools\t%f\n", $6 / $4 }'

SIGWALK_OPTIONS="event=task-clock,interval=${forced_us}us" LD_PRELOAD=$agent "${steady[@]}" 4000 |
    xargs printf 'A long run, host memory at the end\tKB\t%s %s\n' |
    awk -F '\t' '{ split($3, kb, " "); print $1 "\t" $2 "\t" kb[2] "\thalf way\t" kb[1] }'
