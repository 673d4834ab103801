#!/usr/bin/env bash
# What sampling at 10 ms adds to Python: the CPU time of one sample, taken at a forced high rate and
# scaled, and the elapsed time beside py-spy --native, which stops the program for each sample.
set -euo pipefail

sigwalk=$SIGWALK_BUILD/bin/sigwalk
if ! "$sigwalk" record -e task-clock true 2>refusal; then
    cat refusal >&2
    exit 0
fi
cmake --build "$SIGWALK_BUILD" --target bare_timer >/dev/null
shallow=(/usr/bin/python3 -B "$SIGWALK_SOURCE/stress/bench/steady.py" 100)
deep=(/usr/bin/python3 -B "$SIGWALK_SOURCE/stress/runtimes/python/library.py" 2)
forced_us=250

# seconds_of FORMAT COMMAND...
seconds_of() {
    local TIMEFORMAT=$1
    { time "${@:2}" >output 2>errors; } 2>&1 | awk '{ print $1 + $2 }'
}

scaled() {
    local bare forced
    bare=$(seconds_of '%3U %3S' "$SIGWALK_BUILD/tests/bin/bare_timer" $((forced_us * 1000)) "${@:2}")
    forced=$(seconds_of '%3U %3S' env LD_PRELOAD="$SIGWALK_BUILD/lib/libsigwalk-agent.so" \
        SIGWALK_OPTIONS="event=task-clock,interval=${forced_us}us" "${@:2}")
    "$sigwalk" stats --json 2>errors | awk -v name="$1" -v bare="$bare" -v forced="$forced" \
        -F '"samples": *' 'NF > 1 && !done++ {
            printf "CPU time of %s Python at 10 ms\t%%\t%f\tunprofiled\t100\n", name,
                100 + 100 * (forced - bare) / $2 / 0.01 }'
}

# The program times itself, so that neither tool's start and end count.
elapsed() {
    "$@" /usr/bin/python3 -B -c 'import runpy, sys, time
start, sys.argv = time.monotonic(), sys.argv[1:]
runpy.run_path(sys.argv[0])
print("elapsed", time.monotonic() - start)' "${deep[@]:2}" 2>errors | sed -n 's/^elapsed //p'
}

py_spy=$(command -v py-spy) || echo "bench: to include py-spy, put it on PATH" >&2
for _ in {1..7}; do
    scaled shallow "${shallow[@]}"
    scaled deep "${deep[@]}"
    [[ -z $py_spy ]] ||
        printf 'Elapsed time of deep Python at 10 ms\ts\t%s\tpy-spy --native\t%s\n' \
            "$(elapsed "$sigwalk" record --)" \
            "$(elapsed "$py_spy" record --native --rate 100 -f raw -o peer --)"
done
