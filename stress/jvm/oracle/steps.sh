#!/usr/bin/env bash
# usage: steps.sh TOURS brief|thorough JAVA [JAVA OPTIONS]
# Steps through Steps.java in each mix of tiers, and fails on any wrong or truncated walk.
set -euo pipefail

tours=$1 extent=$2 java=("${@:3}")
agent=${SIGWALK_BUILD:-$BUILD}/tests/lib/libstep_oracle.so

step() {
    local label=$1 warm_up=$2 counts
    counts=$("${java[@]}" "-agentpath:$agent" -Xbatch -XX:CompileCommand=quiet \
        "-XX:CompileCommand=dontinline,Steps\$Tour*::*" "${@:3}" Steps "$warm_up" "$tours" "$extent")
    printf '%-22s %s\n' "$label" "$counts"
    [[ $counts == *'"truncated": 0, "wrong": 0'* ]]
}

interpret() {
    printf -- '-XX:CompileCommand=exclude,*::%s\n' "$@"
}
mapfile -t odd_levels < <(interpret all leaf sides weight middle)
mapfile -t even_levels < <(interpret plain wide locked byClass byInterface catcher thrower)

step interpreter 3 -Xint
step C1 6000 -XX:TieredStopAtLevel=3
step C2 12000 -XX:-TieredCompilation
step "C2 under interpreter" 12000 -XX:-TieredCompilation "${odd_levels[@]}"
step "C1 over interpreter" 6000 -XX:TieredStopAtLevel=1 "${even_levels[@]}"
