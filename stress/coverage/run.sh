#!/usr/bin/env bash
# coverage              measure the handler's line coverage by the tests and the fuzzers' corpora
set -euo pipefail
shopt -s nullglob
cd "$SIGWALK_SOURCE"
tree=$SIGWALK_BUILD/coverage
corpora=$SIGWALK_BUILD/fuzz/work

[[ -d $corpora ]] || stress/fuzz/run.sh 30
cmake -S . -B "$tree" -G Ninja -DSIGWALK_TESTS=ON -DSIGWALK_COVERAGE=ON \
    -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS=--coverage >/dev/null
cmake --build "$tree" --target all fuzzers
find "$tree" -name '*.gcda' -delete

# Counting adds imports and time, which some tests rightly refuse. `./build.sh test` judges them.
ctest --test-dir "$tree" -j "$(nproc)" -E 'libfuzzer|^(report|profile|package)\.' "$@" |
    sed -n '/tests passed/,$p' || true
for folder in "$corpora"/*/; do
    find "$folder"{seeds,corpus} -type f -print0 |
        SNAPSHOTS=$folder/snapshots xargs -0 -r "$tree/tests/bin/$(basename "$folder")_fuzzer"
done
# A process that dumps its counts while other threads run leaves some branch counts negative.
gcovr --gcov-ignore-parse-errors --root . --filter 'src/.*/handler/' --filter arch/ --fail-under-line 95 \
    "$tree/src/CMakeFiles/sigwalk_handler.dir"
