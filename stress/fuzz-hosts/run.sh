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
declare -A walks=([native]=0 [jvm]=0)
runs=0

# fuzz KIND MUTATIONS COMMAND...
fuzz() {
    if ! "$SIGWALK_BUILD/bin/sigwalk" fuzz -o "$PWD/hosts.case" --mutations "$2" -- "${@:3}" \
        >hosts.log 2>&1; then
        cat hosts.log
        echo "FAILED: ${*:3}"
        exit 1
    fi
    walks[$1]=$((walks[$1] + $(sed -En 's/^sigwalk: ([0-9]+) mutated.*/\1/p' hosts.log)))
    runs=$((runs + 1))
    echo "$((walks[native] + walks[jvm])) walks after $name"
}

# A Java walk costs some twenty times a native one, so the JVMs get a twentieth of the total.
for ((turn = 0; walks[jvm] < millions * 50000; turn++)); do
    use_jdk "${homes[turn / ${#workloads[@]} % ${#homes[@]}]}"
    name=${workloads[turn % ${#workloads[@]}]}
    [[ ! -f $classes/$name.class ]] || fuzz jvm 2000 "${java[@]}" "$name" 3
done
for ((turn = 0; walks[native] < millions * 950000; turn++)); do
    name=${hosts[turn % ${#hosts[@]}]}
    mutations=50000
    [[ $name != deep ]] || mutations=500
    fuzz native "$mutations" "$SIGWALK_BUILD/tests/hosts/$name"
done
echo "${walks[native]} mutated walks in native hosts and ${walks[jvm]} in JVMs, over $runs runs:" \
    "no finding, and every host passed its own checks"
