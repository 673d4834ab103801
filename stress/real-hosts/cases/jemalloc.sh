# shellcheck shell=bash
prepare() {
    gcc -O2 -g -pthread -o allocate "$PROGRAMS/allocate.c" -l:libjemalloc.so.2
}

work() {
    MALLOC_CONF=background_thread:true ./allocate 8000000
}
