#!/usr/bin/env bash
# soak-go MINUTES       sample Go as fast as possible, as it switches stacks under the collector
set -euo pipefail

if [[ ! ${1-} =~ ^0*([1-9][0-9]{0,5})m?$ ]]; then
    echo "build.sh: soak-go takes a number of minutes, such as 10" >&2
    exit 2
fi
end=$((SECONDS + 60 * BASH_REMATCH[1]))
mkdir -p "$SIGWALK_BUILD/soak-go"
cd "$SIGWALK_BUILD/soak-go"
"$SIGWALK_SOURCE/stress/go/build.sh" switches
while ((SECONDS < end)); do
    GOGC=10 timeout -s ABRT 300 "$SIGWALK_BUILD/bin/sigwalk" record -e signals -i 50us -- \
        ./switches 20 >output 2>&1 || {
        cat output >&2
        exit 1
    }
    grep samples output
done
