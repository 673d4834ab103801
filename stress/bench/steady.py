"""A steady workload. With a count of rounds, it prints its resident KB half way and at the end."""

import json
import re
import sys


def resident_kb() -> int:
    with open("/proc/self/statm", encoding="ascii") as file:
        return int(file.read().split()[1]) * 4


def work(rounds: int) -> None:
    for _ in range(rounds):
        text = json.dumps([{"key": str(i) * 3} for i in range(5000)])
        sorted(json.loads(re.sub("1+", "x", text)), key=lambda item: item["key"])


for _ in range(2):
    work(int(sys.argv[1]) // 2)
    print(resident_kb())
