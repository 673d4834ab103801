#!/usr/bin/env bash
# The CPU time that sampling adds to the TypeScript compiler at 10 ms, beside that of V8's own profiler.
# Noise can hide both, so the time that our walks took is given too, for it and for a shallow program.
set -euo pipefail

sigwalk=$SIGWALK_BUILD/bin/sigwalk
programs=$SIGWALK_SOURCE/stress/runtimes/node
read -ra compiler < <("$programs/typescript.sh")
agent=LD_PRELOAD=$SIGWALK_BUILD/lib/libsigwalk-agent.so

seconds_of() {
    local TIMEFORMAT='%3U %3S'
    { time env "$@" >output 2>errors; } 2>&1 | awk '{ print $1 + $2 }'
}

# report_walks NAME: of the last recording.
report_walks() {
    "$sigwalk" stats 2>errors | awk -v name="$1" '/^walk time/ {
        printf "CPU time of %s at 10 ms, by its walks\t%%\t%f\tunprofiled\t100\n", name, 100 + $NF }'
}

for _ in {1..9}; do
    printf 'CPU time of tsc at 10 ms\ts\t%s\tnode --cpu-prof\t%s\n' \
        "$(seconds_of "$agent" node "${compiler[@]}")" \
        "$(seconds_of node --cpu-prof --cpu-prof-interval=10000 --cpu-prof-name=peer "${compiler[@]}")"
    report_walks tsc
    env "$agent" node "$programs/js_sort.js" 2>errors
    report_walks "shallow JavaScript"
done
