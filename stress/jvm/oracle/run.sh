#!/usr/bin/env bash
# The JVM's part of `./build.sh oracle`: long runs of both oracles, under each collector that the
# JDK in $JAVA_HOME, or the system's, has.
set -euo pipefail

javac=$(realpath "$(command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac")")
jdk=${javac%/bin/javac}
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
make -s -C "$SIGWALK_SOURCE/stress/jvm" OUT="$classes" JAVA_HOME="$jdk"

for collector in Serial G1 Z Shenandoah; do
    java=("$jdk/bin/java" -cp "$classes" -Xmx64m -XX:+UnlockExperimentalVMOptions "-XX:+Use${collector}GC")
    "${java[@]}" -version >/dev/null 2>&1 || continue
    echo "== JVM, $collector"
    "$SIGWALK_SOURCE/stress/jvm/oracle/steps.sh" "${TOURS:-1}" thorough "${java[@]}"
    counts=$("${java[@]}" "-agentpath:$SIGWALK_BUILD/tests/lib/libtrace_oracle.so" Traces 30000)
    printf '%-22s %s\n' "the VM's own trace" "$counts"
    [[ $counts == *'"wrong": 0, "truncated": 0'* ]]
done
