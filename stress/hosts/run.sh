#!/usr/bin/env bash
# hosts [ROUNDS]        run every host program under the agent, 20 times over
set -euo pipefail
ctest --test-dir "$SIGWALK_BUILD" -j "$(nproc)" --output-on-failure --no-tests=error \
    -R '^hosts\.' --repeat "until-fail:${1-20}"
