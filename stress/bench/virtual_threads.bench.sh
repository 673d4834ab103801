#!/usr/bin/env bash
# What recording adds to a switch between virtual threads.
set -euo pipefail

bin=${JAVA_HOME:+$JAVA_HOME/bin/}
if ! "${bin}javac" --release 21 -d . "$SIGWALK_SOURCE/stress/bench/Switching.java" 2>refusal; then
    echo "bench: virtual threads need JDK 21 or later in JAVA_HOME: $(head -n 1 refusal)" >&2
    exit 0
fi
switching=("${bin}java" -Djdk.virtualThreadScheduler.parallelism=1 -XX:+UseSerialGC Switching)
for _ in {1..9}; do
    recorded=$("$SIGWALK_BUILD/bin/sigwalk" record -- "${switching[@]}" 2>summary)
    printf 'A switch of virtual threads\tns\t%s\tbare\t%s\n' "$recorded" "$("${switching[@]}")"
done
