#!/usr/bin/env bash
# usage: native.sh INSTRUCTIONS COMPILER:LEVEL:LINKER[:WORKLOAD]...
# Builds the workload in each way, shares the instructions among them, and adds up the verdicts.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
library=$SIGWALK_BUILD/tests/lib
share=$(($1 / ($# - 1)))
# These kernels have no CFI, where those for newer CPUs are compiled C.
grep -qw avx2 /proc/cpuinfo && export OPENBLAS_CORETYPE=HASWELL
export OPENBLAS_NUM_THREADS=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

run_build() {
    local compiler level linker workload libraries=(-lcrypto) program=$scratch/workload-${1//:/-}
    IFS=: read -r compiler level linker workload <<<"$1"
    [[ $workload != tableless ]] || libraries=(-lgmp -l:libopenblas.so.0 -l:libluajit-5.1.so.2)
    "$compiler" -std=c++17 "-$level" "-fuse-ld=$linker" -rdynamic -o "$program" \
        "$here/${workload:-workload}.cpp" -Wl,-z,lazy,-rpath,"$library" -L"$library" -loracle "${libraries[@]}"
    "$program" "$share" "$2" >"$program.out" || echo "FAILED 1 $1 with status $?" >>"$program.out"
}

lap=0
for build in "${@:2}"; do
    while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n; done
    run_build "$build" $((lap++)) &
    jobs+=($!)
done
for job in "${jobs[@]}"; do wait "$job" 2>/dev/null || (($? == 127)); done

cat "$scratch"/*.out | awk '
    $1 == "totals" { for (i = 2; i <= NF; i++) total[i] += $i; next }
    { failed += $1 == "FAILED"; found[$1 " " $3 " " $4] += $2 }
    END {
        for (key in found) printf "%8d  %s\n", found[key], key | "sort -k2"
        close("sort -k2")
        printf "%d instructions\n%-10s %10s %10s %10s\n", total[2], "", "right", "truncated", "wrong"
        printf "%-10s %10d %10d %10d  (%d by bad CFI)\n", "sigwalk",
            total[4], total[5], total[6], total[7]
        if (total[10]) printf "%-10s %10d %10d %10d\n", "libunwind", total[10], total[11], total[12]
        printf "%d stacks had a guess, and %d of those were wrong\n", total[8], total[14]
        exit failed > 0 || (total[14] && total[14] * 1000 >= total[8])
    }'
