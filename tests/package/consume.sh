#!/usr/bin/env bash
# Uses a finished build from outside, by one route: consume.sh ROUTE BUILD_FOLDER
set -euo pipefail
route=$1
build=$2
consumer=$(cd "$(dirname "$0")/consumer" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "$*" >&2
    exit 1
}

# Moving the tree shows that nothing in it depends on where it was installed.
install_and_move() {
    DESTDIR=$scratch/staged cmake --install "$build" --prefix /first >/dev/null
    mv staged/first prefix
    libdir=$(dirname "$(find "$scratch/prefix" -name libphaser.so)")
}

run_cmake_consumer() {
    cmake -S "$consumer" -B out "$@"
    cmake --build out
    ctest --test-dir out --output-on-failure --no-tests=error
}

by_find_package() {
    install_and_move
    local parts=
    for part in hwloc mpi; do
        [[ ! -e $libdir/libphaser_$part.so ]] || parts+="${parts:+;}$part"
    done
    run_cmake_consumer -DCMAKE_PREFIX_PATH="$scratch/prefix" -DPARTS="$parts"
    if cmake -S "$consumer" -B bad -DCMAKE_PREFIX_PATH="$scratch/prefix" -DPARTS=absent &>log; then
        fail "a component that does not exist was found"
    fi
    grep -q '"absent"' log
}

by_pkg_config() {
    install_and_move
    export PKG_CONFIG_PATH=$libdir/pkgconfig
    local flags
    read -ra flags < <(pkg-config --cflags --libs phaser)
    "$CC" -std=c99 -pedantic -Wall -Werror "$consumer/main.c" "${flags[@]}" -o shared
    LD_LIBRARY_PATH=$libdir ./shared
    read -ra flags < <(pkg-config --static --cflags --libs phaser)
    "$CC" -static "$consumer/main.c" "${flags[@]}" -o static
    ./static
}

# The repository is made from the source tarball, so this checks that the tarball is whole.
by_fetch_content() {
    cpack --config "$build/CPackSourceConfig.cmake" -B . >/dev/null
    mkdir source
    tar -xf libphaser-*.tar.gz -C source --strip-components=1
    git -C source init -q -b main
    git -C source add .
    git -C source -c user.name=test -c user.email=test@localhost commit -qm snapshot
    # Without pkg-config there is no Check or hwloc: a subproject needs liburcu alone.
    run_cmake_consumer -DFETCH_FROM="file://$scratch/source" -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON \
        -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DCMAKE_DISABLE_FIND_PACKAGE_Python3=ON
}

by_deb() {
    cpack --config "$build/CPackConfig.cmake" -B . >/dev/null
    dpkg-deb -x libphaser_*.deb unpacked
    run_cmake_consumer -DCMAKE_PREFIX_PATH="$scratch/unpacked/usr"
}

by_symbols() {
    install_and_move
    local library name names
    for library in "$libdir"/libphaser{.so,.a,_hwloc.so,_mpi.so}; do
        [[ -e $library ]] || continue
        names=$(nm --defined-only "$([[ $library == *.a ]] && echo -g || echo -D)" "$library" |
            awk '$2 ~ /^[TDBR]$/ { sub(/@.*/, "", $3); print $3 }')
        [[ $names ]] || fail "$library exports nothing"
        for name in $names; do
            [[ $name == phaser_* ]] || fail "$library has the stray symbol $name"
            [[ ! -d prefix/share/man || -s prefix/share/man/man3/$name.3 ]] ||
                fail "$name has no man page"
        done
    done
    [[ ! -d prefix/share/man ]] || grep -q PHASER_BIT_XOR prefix/share/man/man3/phaser_allreduce.3 ||
        fail "a man page lacks the values of an enum that its call takes"
    readelf -d "$libdir/libphaser.so" >dynamic
    grep -q 'SONAME.*\[libphaser\.so\.1\]' dynamic || fail "the SONAME has changed"
    if grep NEEDED dynamic | grep -Ev 'liburcu|libc\.|libgcc_s|libpthread|librt|ld-linux'; then
        fail "libphaser.so needs more than liburcu"
    fi
}

"by_$route"
