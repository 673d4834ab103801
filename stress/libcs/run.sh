#!/usr/bin/env bash
# libcs [LIBC]          build for musl and glibc-2.28, and profile the hosts there
set -euo pipefail

libcs=("$@")
(($#)) || libcs=(musl glibc-2.28)
status=0
for libc in "${libcs[@]}"; do
    echo "libcs: $libc"
    out=$SIGWALK_BUILD/libcs/$libc
    stress/libcs/build-for.sh "$libc" "$out"
    # The command stays on this system's libc, and preloads the agent that is beside it.
    install -D "$SIGWALK_BUILD/bin/sigwalk" "$out/bin/sigwalk"
    HOSTS_DIR=$out/hosts HOSTS_SIGWALK=$out/bin/sigwalk ctest --test-dir "$SIGWALK_BUILD" \
        -R '^hosts\.' -E "^hosts\.[a-z]+\.($(cat "$out/left-out"))\$" \
        -j "$(nproc)" --output-on-failure --no-tests=error || status=1
done
exit "$status"
