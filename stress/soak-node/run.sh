#!/usr/bin/env bash
# soak-node MINUTES     sample each Node as fast as possible, as code, workers and garbage die
set -euo pipefail

# shellcheck source=stress/runtimes/soak.sh
. "$SIGWALK_SOURCE/stress/runtimes/soak.sh" soak-node "$@"
programs=(node)
add_versions node
soak signals,wall,nativemem --expose-gc --compact-on-every-full-gc "$runtimes/node/pressure.js" 10 2
