# shellcheck shell=bash
prepare() {
    gcc -O2 -g -pthread -o allocate "$PROGRAMS/allocate.c" -l:libtcmalloc_minimal.so.4
}

work() {
    ./allocate 12000000
}
