#!/usr/bin/env bash
# The CPU time that sampling adds to a Go program at 10 ms, beside Go's own profiler's. Noise can hide
# both, so ours is also taken at a forced high rate, and scaled.
set -euo pipefail

sigwalk=$SIGWALK_BUILD/bin/sigwalk
if ! "$sigwalk" record -e task-clock true 2>refusal; then
    cat refusal >&2
    exit 0
fi
"$SIGWALK_SOURCE/stress/go/build.sh" format
format=(./format "$("${GO:-go}" env GOROOT)/src/runtime/")
agent=LD_PRELOAD=$SIGWALK_BUILD/lib/libsigwalk-agent.so

seconds_of() {
    local TIMEFORMAT='%3U %3S'
    { time env GOMAXPROCS=1 "$@" >output 2>errors; } 2>&1 | awk '{ print $1 + $2 }'
}

for _ in {1..9}; do
    bare=$(seconds_of "${format[@]}")
    ours=$(seconds_of "$agent" "${format[@]}")
    printf 'CPU time of gofmt at 10 ms\ts\t%s\tpprof\t%s\n' "$ours" "$(seconds_of "${format[@]}" peer)"
    forced=$(seconds_of "$agent" SIGWALK_OPTIONS=event=task-clock,interval=250us "${format[@]}")
    "$sigwalk" stats --json 2>errors | awk -v bare="$bare" -v forced="$forced" -F '"samples": *' '
        NF > 1 && !done++ { printf "CPU time of gofmt at 10 ms, scaled\t%%\t%f\tunprofiled\t100\n",
                            100 + 100 * (forced - bare) / $2 / 0.01 }'
done
