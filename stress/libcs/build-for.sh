#!/usr/bin/env bash
# build-for.sh musl|glibc-2.28 FOLDER [HOST...]
# Builds the libraries, the agent and the hosts against another C library, as FOLDER/{lib,hosts}.
# FOLDER/left-out gets a pattern for the hosts that cannot run there.
set -euo pipefail
source_dir=$(realpath "$(dirname "$0")/../..")
libc=$1
out=$(realpath -m "$2")
mkdir -p "$out"

# Each of these sets the compilers and their flags, and names the hosts that cannot run there.
use_musl() {
    # musl-gcc hides the system's headers, the kernel's among them.
    mkdir -p "$out/kernel"
    ln -sf /usr/include/{linux,asm-generic} "/usr/include/$(gcc -print-multiarch)/asm" "$out/kernel"
    export CC=musl-gcc CFLAGS="-idirafter $out/kernel" LDFLAGS=
    # docs/internals/testing.md says why.
    left_out='coroutines|cxx_throw|dlclose_reuse|openssl_sha|runpath|sqlite_query'
}

use_glibc_2_28() {
    local conda=${XDG_CACHE_HOME:-$HOME/.cache}/sigwalk/glibc-2.28
    [[ -e $conda/lib/libsqlite3.so ]] || micromamba create -y -q -p "$conda" -c conda-forge \
        sysroot_linux-64=2.28 libgcc libstdcxx libsqlite openssl
    local root=$conda/x86_64-conda-linux-gnu/sysroot
    export CC=gcc CXX=g++ CFLAGS="--sysroot=$root -B$root/usr/lib64 -idirafter $conda/include"
    export LDFLAGS="-L$root/lib64 -L$root/usr/lib64 -L$conda/lib -Wl,-rpath,$root/lib64:$conda/lib"
    LDFLAGS+=" -Wl,--dynamic-linker=$root/lib64/ld-2.28.so,--disable-new-dtags"
    LDFLAGS+=" -Wl,--no-as-needed -ldl -lrt"
    left_out='(none)'
}

case $libc in
musl) use_musl ;;
glibc-2.28) use_glibc_2_28 ;;
*) echo "libcs: '$libc' is neither musl nor glibc-2.28" >&2 && exit 2 ;;
esac
cmake -S "$source_dir" -B "$out" -G Ninja -DSIGWALK_TOOLS=OFF -DSIGWALK_WERROR=ON >/dev/null
cmake --build "$out" --target sigwalk sigwalk_static sigwalk_agent

echo "$left_out" >"$out/left-out"
hosts=("${@:3}")
((${#hosts[@]})) || mapfile -t hosts < <(tail -n +2 "$source_dir/stress/hosts/cases.tsv" |
    cut -f 1 | sort -u | grep -Evx "$left_out")
CFLAGS+=" -O2 -g -fomit-frame-pointer -include $source_dir/stress/libcs/missing.h"
make -s -j "$(nproc)" -C "$source_dir/stress/hosts" OUT="$out/hosts" "${hosts[@]/#/$out/hosts/}"
