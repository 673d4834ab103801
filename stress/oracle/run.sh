#!/usr/bin/env bash
# oracle [INSTRUCTIONS] check the walk at every instruction; 10 million by default
set -euo pipefail

instructions=${1-10000000}
if [[ ! $instructions =~ ^[1-9][0-9]{0,11}$ ]]; then
    echo "oracle: '$instructions' is not a number of instructions" >&2
    exit 2
fi
if [[ $(uname -m) != x86_64 ]]; then
    echo "oracle: stepping needs x86-64" >&2
    exit 2
fi
"$SIGWALK_SOURCE/stress/oracle/native.sh" "$instructions" {g++,clang++}:O{0,1,2,3}:{bfd,gold,lld}
echo "Code with no tables, or wrong ones:"
"$SIGWALK_SOURCE/stress/oracle/native.sh" $((instructions / 10 + 1)) {g++,clang++}:O{0,2}:bfd:tableless
"$SIGWALK_SOURCE/stress/jvm/oracle/run.sh"
