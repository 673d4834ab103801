# shellcheck shell=bash
prepare() {
    rustc -O -g -o threads "$PROGRAMS/threads.rs"
}

# The runtime's own SIGSEGV handler must still recognise an overflow.
work() {
    ./threads
    { ./threads overflow || echo "status $?"; } 2>&1 | grep -Eo 'has overflowed its stack|status.*'
}
