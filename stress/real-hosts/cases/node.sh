# shellcheck shell=bash
work() {
    node "$PROGRAMS/workers.cjs"
}
