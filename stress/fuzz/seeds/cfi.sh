#!/usr/bin/env bash
# The unwind tables of the small programs and libraries that the tests build.
set -euo pipefail

find "$SIGWALK_BUILD"/{tests,stress} -type f -executable -size -200k | sort | while read -r file; do
    objcopy -O binary -j .eh_frame_hdr -j .eh_frame "$file" tables || continue
    { printf '\0\0\x0b\0\0\0\x40\0' && head -c 2048 tables; } >"$(basename "$file").cfi"
done
rm tables
