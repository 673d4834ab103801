# shellcheck shell=bash
prepare() {
    go build -o cgo "$PROGRAMS/cgo.go"
}

work() {
    ./cgo
}
