#!/usr/bin/env bash
# soak-go MINUTES       sample Go as fast as possible, as it switches stacks under the collector
set -euo pipefail

# shellcheck source=stress/runtimes/soak.sh
. "$SIGWALK_SOURCE/stress/runtimes/soak.sh" soak-go "$@"
"$SIGWALK_SOURCE/stress/go/build.sh" switches
programs=(./switches)
GOGC=10 soak signals 20
