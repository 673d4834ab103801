#!/usr/bin/env bash
# fresh SUITE [ARG...]  run demo and test on a bare Debian, such as trixie; needs root
#
# With arguments, runs `./build.sh ARG...` there instead. The system is kept for the next run, in
# $SIGWALK_FRESH/SUITE; delete that folder to start from nothing again.
set -euo pipefail

die() {
    echo "fresh: $*" >&2
    exit 2
}

[[ ${1-} =~ ^[a-z]+$ ]] || die "name a Debian suite, such as bookworm or trixie"
((EUID == 0)) || die "bootstrapping a system needs root"
suite=$1
root=$(realpath -m "${SIGWALK_FRESH:-${XDG_CACHE_HOME:-$HOME/.cache}/sigwalk/fresh}/$suite")
checkout=/root/sigwalk

# Every mount below is private, and ends with the last process inside, as do the processes.
isolated() {
    unshare --mount --propagation private --pid --fork --kill-child "$@"
}

mirror() {
    local own
    # shellcheck disable=SC2016 # apt expands it
    own=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    echo "${own:-http://deb.debian.org/debian}"
}

bootstrap() {
    [[ ! -e $root/.bootstrapped ]] || return 0
    [[ ! -e $root ]] || die "$root is not a finished bootstrap; delete it and run this again"
    echo "fresh: bootstrapping $suite into $root" >&2
    mkdir -p "$root"
    isolated --mount-proc debootstrap --variant=minbase --include=ca-certificates \
        "$suite" "$root" "$(mirror)" >"$root.log" 2>&1 || die "debootstrap failed; see $root.log"
    # Packages start no daemons, and dpkg need not wait for the disk.
    printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
    chmod +x "$root/usr/sbin/policy-rc.d"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
    touch "$root/.bootstrapped"
}

# Names resolve, and certificates are trusted, as they are outside.
share_network_settings() {
    cp -L --remove-destination /etc/resolv.conf /etc/hosts "$root/etc"
    rm -f "$root"/usr/local/share/ca-certificates/outer-*.crt
    awk -v to="$root/usr/local/share/ca-certificates/outer-" \
        '/BEGIN CERTIFICATE/ { close(file); file = to (++count) ".crt" } file { print >file }' \
        "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}"
    inside update-ca-certificates --fresh >/dev/null 2>&1
}

# The work tree as it is, less what git ignores. Only the last run's build folder stays.
copy_source() {
    mkdir -p "$root$checkout"
    find "$root$checkout" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
    git -C "$SIGWALK_SOURCE" ls-files -z --cached --others --exclude-standard |
        tar -C "$SIGWALK_SOURCE" --null -T - --ignore-failed-read -c | tar -C "$root$checkout" -x
}

# Uses pivot_root, since the kernel refuses user namespaces to a process in a chroot.
inside() {
    # shellcheck disable=SC2016 # the inner shell expands them
    isolated env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 \
        NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt bash -ec '
            mount --bind "$1" "$1"
            cd "$1"
            mount -t proc proc proc
            mount --rbind /dev dev
            mount --rbind /sys sys
            pivot_root . mnt
            umount --lazy /mnt
            cd "$2"
            "${@:3}"
            exit' fresh "$root" "$checkout" "$@"
}

bootstrap
copy_source
share_network_settings
if (($# > 1)); then
    inside ./build.sh "${@:2}"
else
    inside ./build.sh demo
    inside ./build.sh test
fi
