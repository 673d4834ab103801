#!/usr/bin/env bash
# Every flag that the commands' help offers, with values of each type.
set -euo pipefail

count=0
for command in record trace fuzz; do
    "$SIGWALK_BUILD/bin/sigwalk" "$command" --help
done | grep -Eo -- '--[a-z]+' | sort -u | while read -r flag; do
    for value in "" =10ms "= 0.5 S" =7 =wall '=a\,b_%p.jfr'; do
        count=$((count + 1))
        printf '%s' "${flag#--}$value" >"$count"
    done
done
printf 'start,event=cpu,wall,loop=1m,file=profile_%%p.jfr' >async-profiler
