#!/usr/bin/env bash
# soak-python MINUTES   sample each Python as fast as possible, as code, threads and garbage die
set -euo pipefail

if [[ ! ${1-} =~ ^0*([1-9][0-9]{0,5})m?$ ]]; then
    echo "build.sh: soak-python takes a number of minutes, such as 10" >&2
    exit 2
fi
end=$((SECONDS + 60 * BASH_REMATCH[1]))
runtimes=$SIGWALK_SOURCE/stress/runtimes
mkdir -p "$SIGWALK_BUILD/soak-python"
cd "$SIGWALK_BUILD/soak-python"

pythons=(/usr/bin/python3)
while read -r version; do
    pythons+=("$("$runtimes/install.sh" python "$version")")
done < <(awk '$1 == "python" { print $2 }' "$runtimes/versions.tsv")

for ((run = 0; SECONDS < end; run++)); do
    python=${pythons[run % ${#pythons[@]}]}
    timeout -s ABRT 300 "$SIGWALK_BUILD/bin/sigwalk" record -e signals,wall,nativemem -i 50us -- \
        "$python" -B "$runtimes/python/pressure.py" 2 4 >output 2>&1 || {
        cat output >&2
        exit 1
    }
    echo "$python: $("$SIGWALK_BUILD/bin/sigwalk" stats 2>/dev/null | grep -A 3 '^samples' | xargs)"
done
