#!/usr/bin/env bash
# The target's own stacks: in a callback, a signal handler, a thread and a coroutine.
WRITE_SEEDS=$PWD exec "$FUZZER"
