#!/usr/bin/env bash
# install.sh RUNTIME VERSION: prints the program of that row of versions.tsv, which it first installs
# from conda-forge into the user's cache if it is not there.
set -euo pipefail

row=$(awk -v runtime="$1" -v version="$2" '$1 == runtime && $2 "" == version "" { print $3, $4 }' \
    "$(dirname "$0")/versions.tsv")
read -r program package <<<"${row:?versions.tsv has no $1 $2}"
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/sigwalk/$1-$2
if [[ ! -x $prefix/bin/$program ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "build.sh: $1 $2 is installed by micromamba, which is not on PATH." \
            "Install that, or put $1 at $prefix" >&2
        exit 2
    fi
    echo "build.sh: installing $1 $2 into $prefix" >&2
    micromamba create -q -y -p "$prefix" -c conda-forge --override-channels "$package" >&2
fi
echo "$prefix/bin/$program"
