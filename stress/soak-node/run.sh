#!/usr/bin/env bash
# soak-node MINUTES     sample each Node as fast as possible, as code, workers and garbage die
set -euo pipefail

if [[ ! ${1-} =~ ^0*([1-9][0-9]{0,5})m?$ ]]; then
    echo "build.sh: soak-node takes a number of minutes, such as 10" >&2
    exit 2
fi
end=$((SECONDS + 60 * BASH_REMATCH[1]))
runtimes=$SIGWALK_SOURCE/stress/runtimes
mkdir -p "$SIGWALK_BUILD/soak-node"
cd "$SIGWALK_BUILD/soak-node"

nodes=(node)
while read -r version; do
    nodes+=("$("$runtimes/install.sh" node "$version")")
done < <(awk '$1 == "node" { print $2 }' "$runtimes/versions.tsv")

for ((run = 0; SECONDS < end; run++)); do
    node=${nodes[run % ${#nodes[@]}]}
    timeout -s ABRT 300 "$SIGWALK_BUILD/bin/sigwalk" record -e signals,wall,nativemem -i 50us -- \
        "$node" --expose-gc --compact-on-every-full-gc "$runtimes/node/pressure.js" 10 2 \
        >output 2>&1 || {
        cat output >&2
        exit 1
    }
    echo "$node: $("$SIGWALK_BUILD/bin/sigwalk" stats 2>/dev/null | grep -A 3 '^samples' | xargs)"
done
