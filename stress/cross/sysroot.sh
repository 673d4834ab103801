#!/usr/bin/env bash
# Unpacks Debian's arm64 libraries and JDK into the cache, and prints the folder. apt works on a
# state of its own here, so the system's packages and architectures stay as they are.
set -euo pipefail

packages=(libc6-dev libc6-dbg libstdc++6 libgtest-dev libpcre2-dev libssl-dev libsqlite3-dev
    libunwind-dev openjdk-17-jdk-headless)
root=${XDG_CACHE_HOME:-$HOME/.cache}/sigwalk/aarch64

unpack() {
    local work=$1 archive link
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work"
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true)
    mkdir -p "$work"/{lists,archives}/partial "$work/root"
    touch "$work/status"
    # A source with no arm64 index fails this, but only a missing package matters.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --download-only --no-install-recommends "${packages[@]}"
    for archive in "$work"/archives/*.deb; do
        dpkg -x "$archive" "$work/root"
    done
    # Absolute links would lead out of the folder, to this machine's own files.
    find "$work/root" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$work/root$(readlink "$link")" "$link"
    done
    # Beside libc, its debug file is found through its debug link.
    find "$work/root/usr/lib/debug" -name '*.debug' \
        -exec ln -sr -t "$(dirname "$(find "$work/root" -name libc.so.6)")" {} +
    echo "${packages[*]}" >"$work/root/packages"
    rm -rf "$root"
    mv "$work/root" "$root"
}

if [[ $(cat "$root/packages" 2>/dev/null) != "${packages[*]}" ]]; then
    echo "sysroot.sh: unpacking arm64 packages into $root" >&2
    mkdir -p "$(dirname "$root")"
    work=$(mktemp -d "$root.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    unpack "$work" >&2
fi
echo "$root"
