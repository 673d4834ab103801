#!/usr/bin/env bash
# Behind `./build.sh test --arch aarch64 [FILTER]`: cross-builds what runs inside a host, and tests it
# under qemu-user. FILTER, as in 'hosts.*' or 'jvm.Deopt', picks among the recorded programs.
set -euo pipefail
cd "$SIGWALK_SOURCE"
tree=$SIGWALK_BUILD/aarch64
root=$(stress/cross/sysroot.sh)
export SIGWALK_ARM64_ROOT=$root SIGWALK_SYSROOT=$root QEMU_LD_PREFIX=$root
export QEMU_CPU=max,pauth-impdef=on

cmake -S . -B "$tree" -G Ninja --no-warn-unused-cli --toolchain stress/cross/aarch64.cmake -DSIGWALK_TOOLS=OFF \
    -DSIGWALK_TESTS=ON -DSIGWALK_WERROR=ON >/dev/null
cmake --build "$tree" --target sigwalk_agent trace_oracle {aarch64,walk,hotspot}_tests
cmake --build "$SIGWALK_BUILD" --target emulated_tests
# With signed return addresses, as current distributions build.
options="--sysroot=$root -mbranch-protection=standard"
make -s -j "$(nproc)" -C stress/hosts OUT="$tree/tests/hosts" \
    CC="aarch64-linux-gnu-gcc $options" CXX="aarch64-linux-gnu-g++ $options"
# Upcall's shares take C's loop to be as fast as C2's unrolled one, and qemu charges for each branch.
make -s -C stress/jvm OUT="$tree/jvm" CC="aarch64-linux-gnu-gcc $options -funroll-loops"

status=0
ctest --test-dir "$tree" -j "$(nproc)" --output-on-failure --no-tests=error \
    -R '^(aarch64|walk|hotspot\.(anchor|caches|frames))\.' || status=1
"$SIGWALK_BUILD/tests/bin/emulated_tests" --gtest_filter="${1-*}" || status=1
exit "$status"
