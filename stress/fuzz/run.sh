#!/usr/bin/env bash
# fuzz SECONDS [NAME...]  run each libFuzzer target for this long, under ASan and UBSan
set -euo pipefail
shopt -s nullglob
cd "$SIGWALK_SOURCE"
tree=$SIGWALK_BUILD/fuzz

die() {
    echo "build.sh: $*" >&2
    exit 2
}

# The tests ask for a fixed number of inputs from a fixed seed, and keep no corpus.
if [[ ${1-} == --short ]]; then
    limits=(-runs=3000 -seed=1 -len_control=0)
    work=$tree/short
    at_once=$(nproc)
    export SHORT_RUN=1
    rm -rf "$work"
elif [[ ${1-} =~ ^0*([1-9][0-9]{0,8})s?$ ]]; then
    limits=(-max_total_time="${BASH_REMATCH[1]}")
    work=$tree/work
    at_once=1
else
    die "fuzz takes a number of seconds for each target, such as 600"
fi

names=("${@:2}")
if ((${#names[@]} == 0)); then
    for source in stress/fuzz/*_fuzzer.c; do
        names+=("$(basename "$source" _fuzzer.c)")
    done
fi
for name in "${names[@]}"; do
    [[ -f stress/fuzz/${name}_fuzzer.c ]] ||
        die "there is no target '$name'; they are: $(basename -s _fuzzer.c stress/fuzz/*_fuzzer.c | xargs)"
done

build_targets() {
    local flags="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
    cmake -S . -B "$tree" -G Ninja -DCMAKE_C_COMPILER=clang -DSIGWALK_TESTS=ON \
        -DSIGWALK_LIBFUZZER=ON -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_FLAGS="-O1 -gline-tables-only -fno-omit-frame-pointer $flags"
    cmake --build "$tree" --target "${names[@]/%/_fuzzer}"
}

# Prints one line, or the finding.
run_target() {
    local name=$1 folder=$work/$1
    export FUZZER=$tree/tests/bin/${name}_fuzzer SNAPSHOTS=$folder/snapshots
    # Each of this one's inputs takes a process.
    [[ $name != outside || ! -v SHORT_RUN ]] || local limits=("${limits[@]}" -runs=100)
    rm -rf "$folder/seeds"
    mkdir -p "$folder"/{corpus,seeds}
    if { [[ ! -x stress/fuzz/seeds/$name.sh ]] ||
        (cd "$folder/seeds" && "$SIGWALK_SOURCE/stress/fuzz/seeds/$name.sh"); } >"$folder/log" 2>&1 &&
        "$FUZZER" "${limits[@]}" -timeout=60 -rss_limit_mb=4096 -artifact_prefix="$folder/" \
            "$folder"/{corpus,seeds} >>"$folder/log" 2>&1; then
        sed -En "s/^#([0-9]+)\s+DONE\s+cov: ([0-9]+).*/$name: \1 inputs, \2 edges, no finding/p" \
            "$folder/log"
    else
        grep -v '^#[0-9]' "$folder/log" | tail -n 80
        echo "$name: FAILED. To run the input again: SNAPSHOTS=$SNAPSHOTS $FUZZER INPUT"
        return 1
    fi
}

mkdir -p "$tree"
build_targets >"$tree/build.log" 2>&1 || {
    grep -v "^\[" "$tree/build.log" >&2
    die "cannot build the fuzz targets"
}
export UBSAN_OPTIONS=print_stacktrace=1 G_SLICE=always-malloc G_DEBUG=fatal-criticals
unset DEBUGINFOD_URLS
status=0
running=0
for name in "${names[@]}"; do
    if ((running == at_once)); then
        wait -n || status=1
        running=$((running - 1))
    fi
    run_target "$name" &
    running=$((running + 1))
done
for (( ; running > 0; running--)); do
    wait -n || status=1
done
exit "$status"
