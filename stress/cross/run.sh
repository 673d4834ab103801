#!/usr/bin/env bash
# cross                 build the libraries and the agent for AArch64, and run nothing
set -euo pipefail

tree=$SIGWALK_BUILD/aarch64-libraries
cmake -S "$SIGWALK_SOURCE" -B "$tree" -G Ninja -DCMAKE_SYSTEM_NAME=Linux \
    -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
    -DSIGWALK_TOOLS=OFF -DSIGWALK_WERROR=ON >/dev/null
cmake --build "$tree"
