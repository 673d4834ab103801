#!/usr/bin/env bash
# build.sh NAME [--no-cgo] [FLAG...]: builds NAME.go into this folder, with the `go` in $GO or the
# system's. It links libc, so that the agent can be preloaded, unless --no-cgo is given.
set -euo pipefail

name=$1
shift
linking=(-ldflags=-linkmode=external)
export CGO_ENABLED=1
if [[ ${1-} == --no-cgo ]]; then
    linking=() CGO_ENABLED=0
    shift
fi
CC=${CC:-gcc} GOTOOLCHAIN=local GOFLAGS='' GOCACHE=${SIGWALK_BUILD:-$BUILD}/go-cache \
    "${GO:-go}" build "${linking[@]}" -o "$name" "$@" "$(dirname "$0")/$name.go"
