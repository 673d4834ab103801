#!/usr/bin/env bash
# case.sh NAME prepare|work: runs one step of cases/NAME.sh in the current folder. The output of
# `work` must be the same on every run. It leaves its tree's CPU time in ./times.
set -euo pipefail
here=$(dirname "$0")
export PROGRAMS=$here/programs

# Waits up to a minute for a command to succeed.
await() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.1
    done
    echo "gave up waiting for: $*" >&2
    return 1
}

prepare() { :; }

# shellcheck source=/dev/null
source "$here/cases/$1.sh"
"$2"
times >./times
