# shellcheck shell=bash
work() {
    node --perf-basic-prof "$PROGRAMS/workers.cjs"
}
