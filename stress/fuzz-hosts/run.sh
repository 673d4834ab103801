#!/usr/bin/env bash
# fuzz-hosts [MILLIONS]  run `sigwalk fuzz` on the hosts and JVMs, for 100 million walks
set -euo pipefail
# shellcheck source=stress/fuzz/workloads.sh
source "$SIGWALK_SOURCE/stress/fuzz/workloads.sh"

millions=${1-100}
if [[ ! $millions =~ ^[1-9][0-9]{0,5}$ ]]; then
    echo "build.sh: fuzz-hosts takes a number of millions of walks, such as 100" >&2
    exit 2
fi
mkdir -p "$SIGWALK_BUILD/fuzz"
cd "$SIGWALK_BUILD/fuzz"

# Those that pass or fail by their exit status alone, and do not time themselves by the clock.
hosts=(big_frame blocked_signals close_fds coroutines cxx_throw deep dlclose_reuse errno_kept
    exec_chain fork_child in_handler loader_lock malloc_storm openssl_sha own_segv qsort_callback
    small_altstack split sqlite_query tiny_stack vdso)
workloads=(Clinit Deopt Exceptions GcChurn Handles Intrinsics Loader Megamorphic Overflow Split
    Unload Upcall Virtual)
mapfile -t homes < <(jdk_homes)

# fuzz KIND MUTATIONS COMMAND...: adds to `walks`, or ends this shell.
fuzz() {
    if ! "$SIGWALK_BUILD/bin/sigwalk" fuzz -o "$PWD/$1.case" --mutations "$2" -- "${@:3}" \
        >"$1.log" 2>&1; then
        cat "$1.log"
        echo "FAILED: ${*:3}"
        exit 1
    fi
    walks=$((walks + $(sed -En 's/^sigwalk: ([0-9]+) mutated.*/\1/p' "$1.log")))
    echo "$1: $walks walks after $name"
}

# A Java walk costs some twenty times a native one, so the JVMs get a twentieth of the total.
fuzz_jvms() {
    for ((turn = walks = 0; walks < millions * 50000; turn++)); do
        use_jdk "${homes[turn % ${#homes[@]}]}"
        name=${workloads[turn % ${#workloads[@]}]}
        [[ ! -f $classes/$name.class ]] || fuzz "jdk$version" 2000 "${java[@]}" "$name" 10
    done
}

fuzz_native_hosts() {
    for ((turn = walks = 0; walks < millions * 950000; turn++)); do
        name=${hosts[turn % ${#hosts[@]}]}
        mutations=50000
        [[ $name != deep ]] || mutations=500
        fuzz native "$mutations" "$SIGWALK_BUILD/tests/hosts/$name"
    done
}

status=0
fuzz_jvms &
jvms=$!
fuzz_native_hosts &
wait $! || status=1
wait "$jvms" || status=1
((status)) || echo "$millions million mutated walks: no finding, and each host passed its own checks"
exit "$status"
