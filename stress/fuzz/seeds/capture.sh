#!/usr/bin/env bash
# Captures of a process tree, of memory and of a JVM, and collapsed text.
set -euo pipefail
sigwalk=$SIGWALK_BUILD/bin/sigwalk

"$sigwalk" record -i 4ms -o shell.data -- bash -c 'for i in {1..9000}; do :; done; seq 400000 | cksum'
"$sigwalk" record -e wall -o sleep.data -- sleep 0.05
"$sigwalk" record -e cpu,nativelock --nativemem 4k -o memory.data -- bash -c 'echo {1..2000}'
"$sigwalk" record -o java.data -- java -Xshare:auto -version
"$sigwalk" report shell.data -f collapsed >text.data
for file in *.data; do
    { printf '\x0f' && head -c 16384 "$file"; } >"${file%.data}"
    rm "$file"
done
