#!/usr/bin/env bash
# `record -p` at 10 ms: how long each sample holds a thread up, and the capture and its report beside
# perf's.
set -euo pipefail

sigwalk=$SIGWALK_BUILD/bin/sigwalk
bin=$SIGWALK_BUILD/tests/bin
cmake --build "$SIGWALK_BUILD" --target pauses without_perf >/dev/null

by_sigwalk() { "$sigwalk" record -p "$1"; }
by_stops() { "$bin/without_perf" "$sigwalk" record -p "$1"; }
by_py_spy() { py-spy record --native --rate 100 -f raw -o peer -p "$1"; }

# pause_us PROFILER COMMAND...
pause_us() {
    "${@:2}" 4 &
    sleep 0.1
    "$1" $! >log 2>&1
    wait
}

has_py_spy=$(command -v py-spy) || echo "bench: to include py-spy, put it on PATH" >&2
python=(/usr/bin/python3 "$SIGWALK_SOURCE/stress/bench/pauses.py")
for _ in {1..3}; do
    usual=$(pause_us by_sigwalk "$bin/pauses")
    stop=$(pause_us by_stops "$bin/pauses")
    in_python=$(pause_us by_sigwalk "${python[@]}")
    printf 'From outside, a pause with perf events\tus\t%s\twith none\t%s\n' "$usual" "$stop"
    for row in "native code:$usual" "native code, with no perf events:$stop" "Python:$in_python"; do
        awk -v name="${row%:*}" -v us="${row#*:}" 'BEGIN {
            printf "From outside, run time of %s\t%%\t%f\tunprofiled\t100\n", name, 100 + us / 100 }'
    done
    [[ -z $has_py_spy ]] ||
        printf 'From outside, a pause of Python\tus\t%s\tpy-spy --native\t%s\n' "$in_python" \
            "$(pause_us by_py_spy "${python[@]}")"
done

if ! perf record -o perf.data true >log 2>&1; then
    echo "bench: to include perf, install it and allow perf events" >&2
    exit 0
fi
sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n)
    select max(hex(printf("%d", i * i))) from n' &
trap 'kill $!' EXIT
"$sigwalk" record -p $! -d 20 2>log
perf record -F 100 --call-graph dwarf -o perf.data -p $! -- sleep 20 >log 2>&1
kill -STOP $!
printf 'From outside, a capture of 20 s\tKB\t%s\tperf, dwarf\t%s\n' \
    "$(($(stat -c %s sigwalk.data) / 1000))" "$(($(stat -c %s perf.data) / 1000))"
seconds_of() {
    local TIMEFORMAT=%3R
    { time "$@" >report 2>log; } 2>&1
}
for _ in {1..5}; do
    printf 'From outside, its report\ts\t%s\tperf report\t%s\n' "$(seconds_of "$sigwalk" report)" \
        "$(seconds_of perf report --stdio -i perf.data)"
done
kill -CONT $!
