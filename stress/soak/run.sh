#!/usr/bin/env bash
# soak MINUTES          sample JVMs as fast as possible, under every collector
set -euo pipefail
shopt -s nullglob

if [[ ! ${1-} =~ ^0*([1-9][0-9]{0,5})m?$ ]]; then
    echo "build.sh: soak takes a number of minutes, such as 30" >&2
    exit 2
fi
end=$((SECONDS + 60 * BASH_REMATCH[1]))
sigwalk=$SIGWALK_BUILD/bin/sigwalk
work=$SIGWALK_BUILD/soak
rm -rf "$work"
mkdir -p "$work"
cd "$work"

# Prints each combination that this JDK can run: version, workload, flags.
combinations() {
    local version=$1 collector workload heap checks
    for collector in SerialGC ParallelGC G1GC ZGC ShenandoahGC; do
        collector="-XX:+UnlockExperimentalVMOptions -XX:+Use$collector"
        # shellcheck disable=SC2086
        "${homes[version]}/bin/java" $collector -version &>/dev/null || continue
        awk -F '\t' -v jdk="$version" 'NR > 1 { split($2, range, "-") }
            NR > 1 && range[1] <= jdk && jdk <= range[2] && !seen[$1]++ { print $1 }' \
            "$SIGWALK_SOURCE/stress/jvm/cases.tsv" | while read -r workload; do
            # Unload checks that classes were unloaded, which this collector learnt in JDK 12.
            [[ "$version $workload $collector" == "11 Unload "*ZGC ]] && continue
            for heap in -Xmx128m -Xmx4g; do
                for checks in "" -Xcheck:jni; do
                    echo "$version $workload $collector $heap $checks"
                done
            done
        done
    done
}

# Each workload checks its own results. A hang is aborted, so that the JVM leaves a report.
# JDK 8's own launcher draws the one JNI warning that is let through.
run_one() {
    local version=$1 workload=$2 classes=$SIGWALK_BUILD/jvm/$1
    timeout -s ABRT -k 30 300 "$sigwalk" record -e signals -i 50us -- \
        "${homes[version]}/bin/java" "${@:3}" -cp "$classes:/usr/share/java/h2.jar" \
        -Djava.library.path="$classes" "$workload" 2 >output 2>&1 </dev/null &&
        grep -q "^$workload ok" output &&
        ! grep -v 'from CallStaticObjectMethod$' output | grep -q '^WARNING in native\|^Warning: SIG'
}

count() {
    sed -En "s/.*\"$1\": *([0-9]+).*/\1/p" stats.json | head -n 1
}

for version in 8 11 17 21 25; do
    homes[version]=$("$SIGWALK_SOURCE/stress/jvm/install-jdk.sh" "$version")
    make -s -C "$SIGWALK_SOURCE/stress/jvm" OUT="$SIGWALK_BUILD/jvm/$version" \
        JAVA_HOME="${homes[version]}"
    combinations "$version" >>plan
done
mapfile -t plan < <(shuf plan)

runs=0 failures=0 walks=0 complete=0
while ((SECONDS < end)); do
    read -ra combination <<<"${plan[runs++ % ${#plan[@]}]}"
    if run_one "${combination[@]}" && "$sigwalk" stats --json >stats.json 2>>output; then
        walks=$((walks + $(count samples)))
        complete=$((complete + $(count complete)))
        echo "ok $(count samples) $(count complete) JDK ${combination[*]}" >>log
    else
        mkdir "failure-$((++failures))"
        mv output sigwalk.dat[a] hs_err* "failure-$failures"
        echo "FAILED: JDK ${combination[*]}; see $work/failure-$failures" | tee -a log
    fi
    rm -f sigwalk.data
done
echo "soak: $runs runs of ${#plan[@]} combinations, $walks walks ($complete to the root)," \
    "$failures failures"
((failures == 0 && walks > 0))
