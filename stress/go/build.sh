#!/usr/bin/env bash
# build.sh NAME [FLAG...]: builds NAME.go into this folder, with the `go` in $GO or the system's.
# Go's own linker would make a static program, which preloading cannot reach.
set -euo pipefail

name=$1
shift
CGO_ENABLED=1 CC=${CC:-gcc} GOTOOLCHAIN=local GOFLAGS='' GOCACHE=${SIGWALK_BUILD:-$BUILD}/go-cache \
    "${GO:-go}" build -ldflags=-linkmode=external -o "$name" "$@" "$(dirname "$0")/$name.go"
