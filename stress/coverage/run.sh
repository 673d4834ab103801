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

# gcov adds imports, which a static link lacks, and writes its files at exit, past the limits that
# two tests set.
unfit='layout\.(gold|lld|static)|imports_only|a_full_disk_does_not_touch|may_exit_inside_the_root'
status=0
ctest --test-dir "$tree" -j "$(nproc)" -E "$unfit|libfuzzer|^(report|profile|package)\." "$@" |
    sed -n '/tests passed/,$p' || status=1
for folder in "$corpora"/*/; do
    find "$folder"{seeds,corpus} -type f -print0 |
        SNAPSHOTS=$folder/snapshots xargs -0 -r "$tree/tests/bin/$(basename "$folder")_fuzzer"
done
# A process that dumps its counts while other threads run leaves some branch counts negative.
gcovr --gcov-ignore-parse-errors --root . --filter 'src/.*/handler/' --filter src/walk/ \
    --filter arch/ --fail-under-line 95 \
    "$tree/src/CMakeFiles/sigwalk_handler.dir"
exit "$status"
