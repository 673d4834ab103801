#!/usr/bin/env bash
# check-includes.sh ROOT: prints each include under ROOT that breaks the layout, and fails if any does.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$1"

mapfile -t files < <(find include arch src -type f | LC_ALL=C sort)
edges=$(mktemp)
trap 'rm -f "$edges"' EXIT

status=0
printf '%s\n' "${files[@]}" | awk -v edges="$edges" -f "$here/includes.awk" || status=1
if ! cycle=$(tsort "$edges" 2>&1 >/dev/null); then
    printf 'headers include each other:\n%s\n' "$cycle"
    status=1
fi
exit "$status"
