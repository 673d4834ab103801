#!/usr/bin/env bash
# install-go.sh VERSION: prints the path of that `go`, which it first installs from conda-forge into
# the user's cache if it is not there.
set -euo pipefail

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/sigwalk/go${1:?give a version, such as 1.22}
if [[ ! -x $prefix/bin/go ]]; then
    echo "build.sh: installing Go $1 into $prefix, with micromamba" >&2
    micromamba create -q -y -p "$prefix" -c conda-forge --override-channels "go-nocgo=$1" >&2
fi
echo "$prefix/bin/go"
