# shellcheck shell=bash
# Many short processes, made by vfork and posix_spawn, that share make's job pipe.
prepare() {
    local file function
    for file in {1..12}; do
        for function in {1..60}; do
            echo "int f${file}_$function(int *p, int n)"
            echo "{ int s = 0; while (n--) s = s * $function + p[n] / (n + $file); return s; }"
        done >"part$file.c"
    done
    printf 'all: %s\n' part{1..12}.o >Makefile
}

work() {
    make -s -B -j 4 CC=gcc CFLAGS=-O2
    cat part*.o | cksum
}
