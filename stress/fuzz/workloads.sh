#!/usr/bin/env bash
# Sourced by the scripts that run the Java workloads.

# Prints the home of the system's JDK, and of each that `./build.sh test --all-jdks` has installed.
jdk_homes() {
    local javac
    for javac in "$(command -v javac)" "${XDG_CACHE_HOME:-$HOME/.cache}"/sigwalk/jdk*/bin/javac; do
        [[ ! -x $javac ]] || dirname "$(dirname "$(realpath "$javac")")"
    done
}

# use_jdk HOME: builds the workloads, and sets `version`, `classes` and the command `java`.
# shellcheck disable=SC2034
use_jdk() {
    version=$("$1/bin/java" -fullversion 2>&1 | sed -E 's/^[^"]*"(1\.)?([0-9]+).*/\2/')
    classes=$SIGWALK_BUILD/jvm/$version
    mkdir -p "$classes"
    flock "$classes" make -s -C "$SIGWALK_SOURCE/stress/jvm" OUT="$classes" JAVA_HOME="$1"
    java=("$1/bin/java" -cp "$classes" -Djava.library.path="$classes")
}

# Writes, for each image in $SNAPSHOTS, an input that picks it and does no damage yet.
seed_each_snapshot() {
    local count index
    count=$(find "$SNAPSHOTS" -name '*.case' | wc -l)
    for ((index = 0; index < count; index++)); do
        printf '%b' "$(printf '\\x%02x\\x%02x' $((index % 256)) $((index / 256)))" >"$index"
    done
}
