#!/usr/bin/env bash
# `sigwalk report` beside `go tool pprof -top`, on 1 and 10 million samples of 100,000 stacks.
# pprof reads our export of the same capture, in which equal stacks are already added up, and is
# run directly, without the go command in front of it.
set -euo pipefail

if ! pprof=$(go tool -n pprof 2>/dev/null) || [[ ! -x /usr/bin/time ]]; then
    echo "report: needs go and GNU time" >&2
    exit 0
fi
cmake --build "$SIGWALK_BUILD" --target report_capture >/dev/null
sigwalk=$SIGWALK_BUILD/bin/sigwalk

# Prints CPU seconds and peak megabytes.
measure() {
    /usr/bin/time -o cost -f '%U %S %M' "$@" >/dev/null
    awk '{ print $1 + $2, $3 / 1024 }' cost
}

for millions in 1 10; do
    "$SIGWALK_BUILD/tests/bin/report_capture" sigwalk.data "${millions}000000" 100000
    "$sigwalk" report -o same.pprof
    for _ in 1 2 3; do
        read -r our_seconds our_size < <(measure "$sigwalk" report)
        read -r seconds size < <(measure "$pprof" -top -symbolize=none same.pprof)
        printf 'Report of %s million samples, %s\t%s\t%s\tpprof -top\t%s\n' \
            "$millions" time "CPU s" "$our_seconds" "$seconds" \
            "$millions" memory MB "$our_size" "$size"
    done
done
