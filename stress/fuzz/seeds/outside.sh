#!/usr/bin/env bash
# Each process as it is, and with one change in each place.
set -euo pipefail

for target in 0 1 2 3 4; do
    printf '%b' "\\x0$target" >"$target"
    for place in 0 1 2 3; do
        printf '%b' "\\x0$target\\x0$place\\x02\\x01\\x00\\x40\\x00\\x08\\0\\0\\0\\0\\0\\0\\0" >"$target-$place"
    done
done
