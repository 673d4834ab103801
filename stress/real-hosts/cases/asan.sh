# shellcheck shell=bash
# gcc links the runtime as a library, which insists on being the first. It must still find a real
# bug, and LeakSanitizer, which stops every thread at exit, must find nothing.
prepare() {
    gcc -O2 -g -pthread -fsanitize=address -o allocate "$PROGRAMS/allocate.c"
}

work() {
    ./allocate 800000
    { ./allocate 0 overflow || echo "status $?"; } 2>&1 | grep -Eo '^SUMMARY: \S+ \S+|^status.*'
}
