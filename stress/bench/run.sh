#!/usr/bin/env bash
# bench [NAME...]       time it beside the peers, and draw build/bench/chart.svg
#
# A benchmark is a script NAME.bench.sh, or a program NAME_bench that NAME.cmake defines. It runs
# in an empty folder, alternates between sigwalk and a peer, and prints a line for each round with
# five fields between tabs: what is measured, its unit, our figure, the peer's name, and the
# peer's figure. Lower is better. A benchmark that cannot run says why on stderr and prints nothing.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C

here=$SIGWALK_SOURCE/stress/bench
results=$SIGWALK_BUILD/bench

publish=false
if [[ ${1-} == --publish ]]; then
    publish=true
    shift
fi

known=()
for file in "$here"/*.bench.sh "$here"/*_bench.c; do
    file=${file##*/}
    known+=("${file%[._]bench.*}")
done
mapfile -t known < <(printf '%s\n' "${known[@]}" | sort -u)
names=("$@")
(($#)) || names=("${known[@]}")
for name in "${names[@]}"; do
    if [[ " ${known[*]} " != *" $name "* ]]; then
        echo "bench: there is no benchmark '$name'; choose from: ${known[*]}" >&2
        exit 2
    fi
done

if [[ -z ${ASYNC_PROFILER-} ]]; then
    unset ASYNC_PROFILER
    echo "bench: to include async-profiler, set ASYNC_PROFILER to a libasyncProfiler.so" >&2
elif [[ $ASYNC_PROFILER != /* || ! -f $ASYNC_PROFILER ]]; then
    echo "bench: ASYNC_PROFILER must be the full path of a libasyncProfiler.so," \
        "not '$ASYNC_PROFILER'" >&2
    exit 2
fi

mkdir -p "$results"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0
for name in "${names[@]}"; do
    echo "== $name"
    if [[ -f $here/${name}_bench.c ]]; then
        cmake --build "$SIGWALK_BUILD" --target "${name}_bench" >"$scratch/log" ||
            { cat "$scratch/log" >&2 && exit 1; }
    fi
    program=$here/$name.bench.sh
    [[ -f $program ]] || program=$SIGWALK_BUILD/tests/bin/${name}_bench
    mkdir -p "$scratch/$name"
    (cd "$scratch/$name" && "$program") >"$results/$name.rounds" || status=1
    awk -f "$here/summarise.awk" "$results/$name.rounds" >"$results/$name.tsv"
    awk -F '\t' '{ printf "%-44s %9.4g %-9s %-20s %9.4g   ratio %.3f (%.3f to %.3f)\n",
        $1, $3, $2, $4, $5, $6, $7, $8 }' "$results/$name.tsv"
done
awk -f "$here/chart.awk" "$results"/*.tsv >"$results/chart.svg"
echo "Ratios are medians, with quartiles. The chart is $results/chart.svg"
if $publish; then
    page=$SIGWALK_SOURCE/docs/internals/performance.md
    awk -f "$here/rows.awk" "$results"/*.tsv >"$scratch/rows"
    sed -i -e "/^|---|--:|---|/r $scratch/rows" -e '/^| .* to [-0-9.]* |$/d' \
        -e "/^|---|--:|--:|/r $results/sample.parts" -e '/^| .*[0-9]% |$/d' "$page"
    cp "$results/chart.svg" "${page%.md}.svg"
fi
exit "$status"
