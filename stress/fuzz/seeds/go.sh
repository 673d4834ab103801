#!/usr/bin/env bash
# Images of a Go program as it switches stacks.
set -euo pipefail
# shellcheck source=stress/fuzz/workloads.sh
source "$SIGWALK_SOURCE/stress/fuzz/workloads.sh"

rm -rf "$SNAPSHOTS"
mkdir -p "$SNAPSHOTS"
(
    cd "$SNAPSHOTS"
    "$SIGWALK_SOURCE/stress/go/build.sh" switches
    GO_SNAPSHOTS=go LD_PRELOAD=$SIGWALK_BUILD/tests/lib/libsnapshot_agent.so ./switches 2
)
seed_each_snapshot
