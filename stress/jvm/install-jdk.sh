#!/usr/bin/env bash
# install-jdk.sh VERSION: prints the home of that JDK, which it first installs from conda-forge
# into the user's cache if it is not there.
set -euo pipefail

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/sigwalk/jdk${1:?give a version, such as 21}
if [[ ! -x $prefix/bin/javac ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "build.sh: JDK $1 is installed by micromamba, which is not on PATH." \
            "Install that, or put a JDK at $prefix" >&2
        exit 2
    fi
    echo "build.sh: installing JDK $1 into $prefix" >&2
    micromamba create -q -y -p "$prefix" -c conda-forge --override-channels "openjdk=$1" >&2
fi
# The package's bin/ may hold only links into the real JDK.
javac=$(realpath "$prefix/bin/javac")
echo "${javac%/bin/javac}"
