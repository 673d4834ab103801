#!/usr/bin/env bash
# real-hosts [NAME]     profile nginx, PostgreSQL, Redis, Go and others, and compare; takes --all-events
set -euo pipefail
shopt -s nullglob

if [[ ${1-} == --all-events ]]; then
    export HOSTS_EVENTS=cpu,nativemem,nativelock,alloc,live,lock
    shift
fi

servers=$SIGWALK_BUILD/real-hosts
mkdir -p "$servers/bin"

find_servers() {
    local folder
    for folder in /usr/sbin /usr/lib/postgresql/*/bin "$servers"/{bin,usr/sbin} \
        "$servers"/usr/lib/postgresql/*/bin; do
        PATH=$PATH:$folder
    done
}

# Gets a package's files without installing it. A case whose server is missing is skipped.
unpack() {
    echo "real-hosts: unpacking $1 into $servers" >&2
    (cd "$servers" && apt-get download -qq "$1" && dpkg -x "$1"_*.deb . && rm "$1"_*.deb) || true
}

find_servers
command -v nginx >/dev/null || unpack nginx
command -v initdb >/dev/null || unpack "postgresql-$(psql --version | grep -o '[0-9]*' | head -n 1)"
# Redis's tools are its server under other names.
if checker=$(command -v redis-check-rdb); then
    ln -sf "$checker" "$servers/bin/redis-server"
fi
find_servers

# This package's name has Python's version in it. Its tests are skipped if it cannot be installed.
if ! /usr/bin/python3 -c 'import test.test_thread' 2>/dev/null; then
    suite=$(/usr/bin/python3 -c 'import sys; print("libpython%d.%d-testsuite" % sys.version_info[:2])')
    as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$suite" >&2 || true
fi

cmake --build "$SIGWALK_BUILD" --target real_hosts
tests=$SIGWALK_BUILD/tests/bin/real_hosts
names=$("$tests" --gtest_list_tests | sed -n 's/^  //p')
if (($#)) && ! grep -qxF -- "$1" <<<"$names"; then
    echo "real-hosts: no host '$1'; they are: ${names//$'\n'/ }" >&2
    exit 2
fi
failed=()
for name in ${1:-$names}; do
    "$tests" --gtest_filter="*.$name" --gtest_brief=1 |
        sed '/^\[\(=\|  PASSED\)/d' || failed+=("$name")
done
echo "real-hosts: captures are in $servers. Failed: ${failed[*]:-none}"
((${#failed[@]} == 0))
