# shellcheck shell=bash
# What the soaks of the runtimes share. Source it with the soak's name and its number of minutes.

if [[ ! ${2-} =~ ^0*([1-9][0-9]{0,5})m?$ ]]; then
    echo "build.sh: $1 takes a number of minutes, such as 10" >&2
    exit 2
fi
end=$((SECONDS + 60 * BASH_REMATCH[1]))
runtimes=$SIGWALK_SOURCE/stress/runtimes
mkdir -p "$SIGWALK_BUILD/$1"
cd "$SIGWALK_BUILD/$1" || exit
programs=()

# add_versions RUNTIME: installs each version that versions.tsv lists, and adds it to `programs`.
add_versions() {
    local version
    while read -r version; do
        programs+=("$("$runtimes/install.sh" "$1" "$version")")
    done < <(awk -v runtime="$1" '$1 == runtime { print $2 }' "$runtimes/versions.tsv")
}

# soak EVENTS ARGUMENT...: records each of `programs` in turn, until the time is up.
soak() {
    local sigwalk=$SIGWALK_BUILD/bin/sigwalk run program
    for ((run = 0; SECONDS < end; run++)); do
        program=${programs[run % ${#programs[@]}]}
        timeout -s ABRT 300 "$sigwalk" record -e "$1" -i 50us -- "$program" "${@:2}" >output 2>&1 || {
            cat output >&2
            exit 1
        }
        echo "$program: $("$sigwalk" stats 2>/dev/null | grep -A 3 '^samples' | xargs)"
    done
}
