"""pauses.py SECONDS: as pauses.c, from ten calls deep."""

import sys
import time


def watch(depth: int, end: int) -> list[int]:
    if depth:
        return watch(depth - 1, end)
    pauses = []
    last = time.monotonic_ns()
    while (now := time.monotonic_ns()) < end:
        if now - last >= 1000:
            pauses.append(now - last)
        last = now
    return pauses


seconds = int(sys.argv[1])
print(sorted(watch(10, time.monotonic_ns() + seconds * 10**9))[-seconds * 50] / 1000)
