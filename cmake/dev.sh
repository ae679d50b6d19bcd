#!/bin/sh
# Gets from a fresh clone to a running program, installing what is missing on Debian and Ubuntu.
set -eu
cd "$(dirname "$0")/.."

usage() {
    cat >&2 <<'END'
usage: sh cmake/dev.sh demo [FLAGS]      build samples/game_frame and run it
       sh cmake/dev.sh test [FLAGS]      build everything and run ctest
       sh cmake/dev.sh check TOOLCHAIN   build Check for the mingw, aarch64 or musl preset
       sh cmake/dev.sh install PACKAGES  install the Debian packages that are missing
END
    exit 2
}

has() { command -v "$1" >/dev/null 2>&1; }

has_header() {
    # shellcheck disable=SC2086 # CC and CFLAGS may be several words
    echo "#include <$1>" | ${CC:-cc} ${CFLAGS:-} -E - >/dev/null 2>&1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        echo "Run this as root, then try again: $*" >&2
        exit 1
    fi
}

install_packages() {
    if ! has apt-get; then
        echo "Install your system's equivalents of these Debian packages, then try again: $*" >&2
        exit 1
    fi
    absent=
    for package; do
        if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
            absent="$absent $package"
        fi
    done
    if [ -n "$absent" ]; then
        echo "Installing$absent"
        as_root apt-get update -qq || echo "Some package lists could not be updated; trying those at hand." >&2
        # shellcheck disable=SC2086 # one word for each package
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $absent
    fi
}

# Looks for the things themselves, so that it does not matter how they were installed.
install_prerequisites() {
    missing=
    has_header stdio.h || missing="$missing gcc libc6-dev"
    has cmake || missing="$missing cmake"
    has ninja || missing="$missing ninja-build"
    has_header atomic_ops.h || missing="$missing libatomic-ops-dev"
    if [ "$1" = test ]; then
        has pkg-config || missing="$missing pkg-config"
        has_header check.h || missing="$missing check"
    fi
    if [ -n "$missing" ]; then
        # shellcheck disable=SC2086 # one word for each package
        install_packages $missing
    fi
}

# As the release preset, which the CMake of Ubuntu 22.04 is too old to read.
configure() { cmake -S . -B build/release -G Ninja -DCMAKE_BUILD_TYPE=Release --log-level=WARNING "$@"; }

# Unpacks the distribution's source package, with package lists of its own to leave the system's alone.
fetch_check() {
    install_packages dpkg-dev
    apt=$PWD/build/check/apt
    rm -rf "$apt"
    mkdir -p "$apt/sources" "$apt/lists/partial" "$apt/cache"
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources; do
        if [ -f "$list" ]; then
            sed -e '/^deb-src /d' -e 's/^deb /deb-src /' -e 's/^Types:.*/Types: deb-src/' "$list" \
                >"$apt/sources/${list##*/}"
        fi
    done
    set -- -qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$apt/sources" \
        -o Dir::State::lists="$apt/lists" -o Dir::Cache="$apt/cache"
    apt-get "$@" update || echo "Some source lists could not be fetched; trying the others." >&2
    (cd "$apt" && apt-get "$@" source check)
    mv "$apt"/check-*/ build/check/source
    rm -rf "$apt"
}

build_check() {
    [ -d build/check/source ] || fetch_check
    work=build/check/$1-build
    cmake -S build/check/source -B "$work" -G Ninja -Wno-dev --log-level=WARNING \
        --toolchain "$PWD/cmake/toolchains/$1.cmake" --install-prefix "$PWD/build/check/$1" \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS=-w -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_TESTING=OFF
    cmake --build "$work" --target install >/dev/null
}

[ $# -gt 0 ] || usage
action=$1
shift
case $action in
demo)
    install_prerequisites demo
    configure -DTS_BUILD_SAMPLES=ON
    cmake --build build/release --target game_frame
    exec build/release/samples/game_frame "$@"
    ;;
test)
    install_prerequisites test
    configure -DTS_BUILD_SAMPLES=ON -DTS_BUILD_TESTS=ON
    cmake --build build/release
    exec ctest --test-dir build/release --output-on-failure --no-tests=error -j "$(getconf _NPROCESSORS_ONLN)" "$@"
    ;;
check)
    case ${1:-} in
    mingw | aarch64 | musl) [ -f "build/check/$1/lib/pkgconfig/check.pc" ] || build_check "$1" ;;
    *) usage ;;
    esac
    ;;
install) install_packages "$@" ;;
*) usage ;;
esac
