#!/usr/bin/env bash
# attach.sh NAME record|repeat [LAUNCHER]: runs servers/NAME.sh under load in the current folder,
# and attaches to it. It fails if the server ever gives a wrong answer, or none.
#   record  attaches for 10 s, and prints the CPU time in ns that the kernel charged meanwhile
#   repeat  attaches 1,000 times, and ends half of those by SIGKILL at a random moment
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
export PROGRAMS=$here/programs
sigwalk=("${@:3}" bin/sigwalk)

prepare() { :; }
# shellcheck source=/dev/null
source "$here/servers/$1.sh"

# In ticks: the server, the children that it has waited for, and those that still run. It reads
# again if one ended meanwhile, as that may have been counted twice or not at all.
charged() {
    local children pid fields ticks now=none
    until [[ ${children-} == "$now" ]]; do
        read -r children <"/proc/$server/task/$server/children" || true
        ticks=0
        for pid in "$server" $children; do
            read -ra fields 2>/dev/null <"/proc/$pid/stat" || continue
            ticks=$((ticks + fields[13] + fields[14] + fields[15] + fields[16]))
        done
        read -r now <"/proc/$server/task/$server/children" || true
    done
    echo "$ticks"
}

record() {
    local before after recorder
    before=$(charged)
    "${sigwalk[@]}" record -i 4ms -d 10 -p "$server" &
    recorder=$!
    sleep 10
    after=$(charged)
    wait "$recorder"
    echo $(((after - before) * 1000000000 / $(getconf CLK_TCK)))
}

repeat() {
    local round victims
    for ((round = 0; round < 1000; round++)); do
        if ((round % 2 == 0)); then
            "${sigwalk[@]}" record -i 1ms -e cpu,wall -d 40ms -p "$server" 2>recorder.log ||
                { cat recorder.log >&2 && false; }
            continue
        fi
        "${sigwalk[@]}" record -i 1ms -e cpu,wall -p "$server" 2>recorder.log &
        sleep "$(printf '0.%03d' $((RANDOM % 80)))"
        # The command alone, or its observers too.
        victims=("$!")
        ((round % 4 == 1)) || mapfile -t -O 1 victims < <(pgrep -P "$!")
        kill -KILL "${victims[@]}" || true
        wait "$!" 2>/dev/null || true
    done
}

prepare
serve >server.log 2>&1 &
server=$!
trap 'touch "done"; kill "$server"' EXIT
for _ in {1..300}; do
    ask 2>/dev/null && break
    sleep 0.1
done
while [[ ! -e "done" ]]; do load; done &
client=$!
sleep 1
"$2"
touch "done"
wait "$client"
ask
