#!/usr/bin/env bash
# Images of the system's Node at work, and of those that `test --all-runtimes` has installed.
set -euo pipefail
shopt -s nullglob
# shellcheck source=stress/fuzz/workloads.sh
source "$SIGWALK_SOURCE/stress/fuzz/workloads.sh"

nodes=(node)
[[ ${SHORT_RUN-} ]] || nodes+=("${XDG_CACHE_HOME:-$HOME/.cache}"/sigwalk/node-*/bin/node)

rm -rf "$SNAPSHOTS"
mkdir -p "$SNAPSHOTS"
for index in "${!nodes[@]}"; do
    V8_SNAPSHOTS=$SNAPSHOTS/$index LD_PRELOAD=$SIGWALK_BUILD/tests/lib/libsnapshot_agent.so \
        "${nodes[index]}" --expose-gc "$SIGWALK_SOURCE/stress/runtimes/node/pressure.js" 1 0
done
seed_each_snapshot
