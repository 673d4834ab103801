#!/usr/bin/env bash
# survey [NAME...]      profile programs in many languages, and count the stacks that reach a root
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
work=$SIGWALK_BUILD/survey
conda=${XDG_CACHE_HOME:-$HOME/.cache}/sigwalk/survey
programs=$here/programs
PATH=$SIGWALK_BUILD/bin:$PATH:/usr/sbin

from_conda_forge() {
    [[ -x $conda/bin/rg ]] && return
    if ! command -v micromamba >/dev/null; then
        echo "survey: this program comes from conda-forge, and micromamba is not on PATH" >&2
        return 1
    fi
    micromamba create -q -y -p "$conda" -c conda-forge --override-channels numpy python-duckdb ripgrep
}

record() {
    sigwalk record -i 4ms -o "$name.data" -- "$@"
}

# shellcheck source=stress/survey/cases.sh
. "$here/cases.sh"

# Prints the row, and fails if under 99% of the stacks reach a root.
judge() {
    sigwalk stats --json "$name.data" 2>/dev/null | jq -r '[.samples, .complete, .guessed,
        (.truncated | add // 0)] | @tsv' | awk -v name="$name" '{
        printf "%-12s %8d %8.2f%% %8.2f%% %8.2f%%\n", name, $1, 100 * $2 / $1,
            100 * $3 / $1, 100 * $4 / $1
        exit $1 < 100 || $4 * 100 > $1 }'
}

mapfile -t names < <(compgen -A function case_ | sed 's/^case_//')
for name in "$@"; do
    if [[ $(type -t "case_$name") != function ]]; then
        echo "survey: no program '$name'; they are: ${names[*]}" >&2
        exit 2
    fi
done
((!$#)) || names=("$@")

mkdir -p "$work"
cd "$work"
failed=()
printf '%-12s %8s %9s %9s %9s\n' program samples whole guessed cut
for name in "${names[@]}"; do
    rm -f "$name.data"
    # In the background, because a condition would switch off `set -e` inside it.
    "case_$name" >"$name.log" 2>&1 </dev/null &
    if ! wait $!; then
        echo "$name did not run: see $work/$name.log"
        failed+=("$name")
    elif ! judge; then
        failed+=("$name")
    fi
done
echo "survey: captures are in $work. Failed: ${failed[*]:-none}"
((${#failed[@]} == 0))
