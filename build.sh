#!/usr/bin/env bash
# Builds, tests and installs sigwalk. Run `./build.sh help` for the commands.
set -euo pipefail
shopt -s nullglob

caller_dir=$PWD
cd "$(dirname "$(readlink -f "$0")")"
export SIGWALK_SOURCE=$PWD SIGWALK_BUILD=$PWD/build

usage() {
    cat <<'END'
usage: ./build.sh [COMMAND]

With no command, builds into build/ and installs nothing. The commands first install the
Debian or Ubuntu packages that they need.

  demo                  profile a real program, and write a flame graph
  test [CTEST OPTIONS]  run the tests; -R PATTERN picks some
  test --all-jdks       run the JVM tests on JDK 8, 11, 17, 21 and 25
  test --all-runtimes   run the tests of the other runtimes on each supported version
  test --arch aarch64   cross-build, and run the tests under emulation
  lint [FILE...]        run the formatters and linters
  packages              only install the packages that demo and test need
  install PREFIX        install the command, libraries, headers and manual
  package               make a .deb and a tarball
END
    # Each of these scripts describes itself on its second line.
    for script in stress/*/run.sh; do
        sed -n '2s/^# /  /p' "$script"
    done
}

die() {
    echo "build.sh: $*" >&2
    exit 2
}

# A name may be a package of its own in one release, and provided by another in the next.
installed_packages() {
    dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides}\n' 2>/dev/null |
        sed -n 's/^installed //p' | tr , '\n' | awk '{ print $1 }' | sort -u
}

# Prints the packages in the given lists, leaving out those that dpkg has installed.
missing_packages() {
    comm -23 <(sed 's/#.*//' "$@" /dev/null | xargs -r -n 1 | sort -u) <(installed_packages)
}

install_packages() {
    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "build.sh: this needs your system's equivalents of these Debian packages:" \
            "${missing[*]}" >&2
        return 0
    fi
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "ask an administrator to run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "build.sh: installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

product_packages=(src/packages.txt src/*/packages.txt)
test_packages=("${product_packages[@]}" tests/*/packages.txt)

build() {
    mkdir -p build
    if ! cmake -S . -B build -G Ninja "$@" >build/configure.log 2>&1; then
        cat build/configure.log >&2
        die "cannot configure. The build needs these Debian packages or their equivalents:" \
            "$(missing_packages "${product_packages[@]}" | xargs)"
    fi
    cmake --build build
}

build_product() {
    build -DSIGWALK_TESTS=OFF -DSIGWALK_WERROR=OFF
}

install_test_packages() {
    # Debian's npm conflicts with the Node.js builds that bring their own, so no list names it.
    install_packages "${test_packages[@]}" <(command -v npm >/dev/null || echo npm) "$@"
}

build_tests() {
    install_test_packages "$@"
    build -DSIGWALK_TESTS=ON -DSIGWALK_WERROR=ON
}

run_tests() {
    case ${1-} in
    --all-jdks)
        build_tests
        stress/jvm/all-jdks.sh "${@:2}"
        ;;
    --all-runtimes)
        build_tests
        local script status=0
        for script in stress/*/all-versions.sh; do
            "$script" "${@:2}" || status=1
        done
        return "$status"
        ;;
    --arch)
        [[ -x stress/cross/${2-}.sh ]] || die "--arch takes aarch64, not '${2-}'"
        build_tests stress/cross/packages.txt
        "stress/cross/$2.sh" "${@:3}"
        ;;
    *)
        build_tests
        # Two cores for each test. Threads that share one miss timer ticks, and so samples.
        ctest --test-dir build -j $((($(nproc) + 1) / 2)) --output-on-failure --no-tests=error "$@"
        ;;
    esac
}

case ${1-} in
"") build_product ;;
help | -h | --help) usage ;;
demo)
    install_packages "${product_packages[@]}" docs/demo/packages.txt
    build_product
    docs/demo/demo.sh
    ;;
test) run_tests "${@:2}" ;;
lint)
    build_tests .ci/packages.txt
    .ci/lint "${@:2}"
    ;;
install)
    (($# == 2)) || die "install takes one PREFIX, such as /usr/local"
    install_packages "${product_packages[@]}"
    build_product
    cmake --install build --prefix "$(cd "$caller_dir" && realpath -m -- "$2")"
    ;;
package)
    install_packages "${product_packages[@]}"
    build_product
    cmake --build build --target package
    ;;
packages) install_test_packages docs/demo/packages.txt ;;
fresh)
    install_packages stress/fresh/packages.txt
    stress/fresh/run.sh "${@:2}"
    ;;
*)
    [[ -x stress/$1/run.sh ]] || die "unknown command '$1'; ./build.sh help lists them"
    build_tests stress/"$1"/packages.tx[t]
    "stress/$1/run.sh" "${@:2}"
    ;;
esac
