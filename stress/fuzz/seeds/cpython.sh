#!/usr/bin/env bash
# Images of the system's Python at work, and of those that `test --all-runtimes` has installed.
set -euo pipefail
shopt -s nullglob
# shellcheck source=stress/fuzz/workloads.sh
source "$SIGWALK_SOURCE/stress/fuzz/workloads.sh"

pythons=(/usr/bin/python3)
[[ ${SHORT_RUN-} ]] || pythons+=("${XDG_CACHE_HOME:-$HOME/.cache}"/sigwalk/python-*/bin/python3)

rm -rf "$SNAPSHOTS"
mkdir -p "$SNAPSHOTS"
for index in "${!pythons[@]}"; do
    PYTHON_SNAPSHOTS=$SNAPSHOTS/$index LD_PRELOAD=$SIGWALK_BUILD/tests/lib/libsnapshot_agent.so \
        "${pythons[index]}" -B "$SIGWALK_SOURCE/stress/runtimes/python/pressure.py" 1 1
done
seed_each_snapshot
