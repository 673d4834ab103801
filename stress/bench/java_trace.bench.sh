#!/usr/bin/env bash
# A trace of one root's subgraph in H2, beside probes in every method.
set -euo pipefail

for _ in $(seq "${ROUNDS:-3}"); do
    "$SIGWALK_SOURCE/stress/bench/java/run-java.sh" TraceCost
done
