#!/usr/bin/env bash
# hosts [ROUNDS]        run every host program under the agent, 20 times over; takes --all-events
set -euo pipefail
if [[ ${1-} == --all-events ]]; then
    export HOSTS_EVENTS=cpu,nativemem,nativelock,alloc,live,lock
    shift
fi
ctest --test-dir "$SIGWALK_BUILD" -j "$(nproc)" --output-on-failure --no-tests=error \
    -R '^hosts\.' --repeat "until-fail:${1-20}"
