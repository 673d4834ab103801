#!/usr/bin/env bash
# The classes of the trace's own tests and probes.
set -euo pipefail

javac -g -d . "$SIGWALK_SOURCE"/tests/trace/programs/*.java
cp "$SIGWALK_BUILD"/src/trace/classes/java/lang/*.class .
