# shellcheck shell=bash
work() {
    local method
    for method in fork spawn forkserver; do
        /usr/bin/python3 "$PROGRAMS/pool.py" "$method"
    done
}
