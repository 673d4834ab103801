#!/usr/bin/env bash
# One queue with a definition of each kind, and then an event that uses them all, and a change to its block.
set -euo pipefail

python3 - >queue <<'END'
import struct
import sys

def record(body: bytes) -> None:
    sys.stdout.buffer.write(struct.pack("<H", len(body)) + body)

def define(kind: int, number: int, texts: bytes, build_id: bytes = b"") -> None:
    record(struct.pack("<BBxxI5Q", kind, len(build_id), number, 0, 4096, 8192, 1, 7) + build_id + texts)

define(0x80, 1, b"[vdso]\0", b"12345678")
define(0x81, 1, b"Holder\0method\0()V\0Holder.java\0")
define(0x82, 1, b"HotSpot\0")
define(0x83, 0, b"cpu\0nanoseconds\0held\0")
define(0x84, 0, b"a warning\0")
frames = struct.pack("<QIiIBBH", 5000, 1, -1, 0, 0, 1, 0) + struct.pack("<QIiIBBH", 0, 1, 3, 7, 2, 0, 1)
record(struct.pack("<4BIi4x4Q64s", 0, 0, 1, 0, 2, 9, 1, 1000, 24, 5, b"main") + frames + struct.pack("32s128s", b"k", b"v"))
record(struct.pack("<4BIi4x4Q64s", 0x40, 0, 0, 0, 0, 0, 2, 500, 0, 5, b""))
END
