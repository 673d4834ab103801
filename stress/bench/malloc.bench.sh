#!/usr/bin/env bash
# A loop of small malloc and free, with leak tracking. Blocks are 16 to 112 bytes, and 64 are held.
# sigwalk is preloaded, so that the time of its writer thread counts. heaptrack's own does not.
set -euo pipefail

cmake --build "$SIGWALK_BUILD" --target malloc_loop >/dev/null
loop=$SIGWALK_BUILD/tests/bin/malloc_loop
agent=$SIGWALK_BUILD/lib/libsigwalk-agent.so
jemalloc=libjemalloc.so.2
many=30000000 few=1000000

time_of() {
    env "$@" 2>errors | sed -n 's/^ns //p'
}

row() {
    printf '%s\tns\t%s\t%s\t%s\n' "$@"
}

for _ in {1..11}; do
    ours=$(time_of LD_PRELOAD="$agent" SIGWALK_OPTIONS=nativemem "$loop" $many)
    row 'malloc and free, leaks tracked' "$ours" unprofiled "$(time_of "$loop" $many)"
    row 'malloc and free, leaks tracked' "$ours" heaptrack "$(time_of heaptrack -o peer "$loop" $few)"
    [[ ! -v ASYNC_PROFILER ]] || row 'malloc and free, leaks tracked' "$ours" async-profiler \
        "$(time_of LD_PRELOAD="$ASYNC_PROFILER" ASPROF_COMMAND=start,nativemem=512k,file=peer.jfr "$loop" $few)"

    ours=$(time_of LD_PRELOAD="$agent:$jemalloc" SIGWALK_OPTIONS=nativemem "$loop" $many)
    row 'The same in jemalloc' "$ours" unprofiled "$(time_of LD_PRELOAD=$jemalloc "$loop" $many)"
    row 'The same in jemalloc' "$ours" 'its own sampler' \
        "$(time_of LD_PRELOAD=$jemalloc MALLOC_CONF=prof:true "$loop" $many)"
done
