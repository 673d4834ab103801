#!/usr/bin/env bash
# A trace of one root's subgraph in H2, beside probes in every method.
exec "$SIGWALK_SOURCE/stress/bench/java/run-java.sh" TraceCost
