#!/usr/bin/env bash
# Images of JVMs at work, and for each an input that does no damage yet.
set -euo pipefail
# shellcheck source=stress/fuzz/workloads.sh
source "$SIGWALK_SOURCE/stress/fuzz/workloads.sh"

mapfile -t homes < <(jdk_homes)
workloads=(Deopt Exceptions Intrinsics Megamorphic Upcall Virtual)
if [[ ${SHORT_RUN-} ]]; then
    homes=("${homes[0]}")
    workloads=(Upcall)
fi

rm -rf "$SNAPSHOTS"
mkdir -p "$SNAPSHOTS"
for index in "${!homes[@]}"; do
    use_jdk "${homes[index]}"
    for name in "${workloads[@]}"; do
        [[ -f $classes/$name.class ]] || continue
        "${java[@]}" -agentpath:"$SIGWALK_BUILD/tests/lib/libsnapshot_agent.so=$SNAPSHOTS/$index-$name" \
            "$name" 1
    done
done

seed_each_snapshot
