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

has() {
    [[ -e $libdir/libphaser_$1.so ]]
}

# Those of these parts that are installed, as a CMake list.
installed() {
    local part found=
    for part in "$@"; do
        ! has "$part" || found+="${found:+;}$part"
    done
    echo "$found"
}

run_cmake_consumer() {
    rm -rf out
    cmake -S "$consumer" -B out "$@"
    cmake --build out
    ctest --test-dir out --output-on-failure --no-tests=error
}

by_find_package() {
    install_and_move
    run_cmake_consumer -DCMAKE_PREFIX_PATH="$scratch/prefix" -DPARTS="$(installed hwloc mpi)"
    if cmake -S "$consumer" -B bad -DCMAKE_PREFIX_PATH="$scratch/prefix" -DPARTS=absent &>log; then
        fail "a component that does not exist was found"
    fi
    grep -q '"absent"' log
}

# A project that enables one language has only that language's part of FindMPI.
by_one_language() {
    install_and_move
    local prefix=-DCMAKE_PREFIX_PATH=$scratch/prefix
    [[ -z ${CXX-} ]] || run_cmake_consumer "$prefix" -DLANGUAGES=CXX -DPARTS="$(installed mpi)"
    ! has fortran || run_cmake_consumer "$prefix" -DLANGUAGES=Fortran -DPARTS="$(installed mpi fortran_mpi)"
}

# compile COMPILER SOURCE PACKAGE [FLAG...]: makes ./program, with pkg-config's flags.
compile() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs "$3") ${LDFLAGS-}"
    "$1" "$consumer/$2" "${@:4}" "${flags[@]}" -Wl,-rpath,"$libdir" -o program
}

# Runs a program on each installed library, for scripts/matrix. LOADER is a command that runs a
# program on another C library. MPICC, MPIFC and MPIEXEC are MPICH's.
by_every_library() {
    install_and_move
    export PKG_CONFIG_PATH=$libdir/pkgconfig
    local run
    read -ra run <<<"${LOADER-} ./program"
    local ranks=("${MPIEXEC-}" -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -n 2 "${run[@]}")
    set -x
    compile "$CC" main.c phaser
    "${run[@]}"
    if [[ ${CXX-} ]]; then
        compile "$CXX" main.cpp phaser -std=c++20
        "${run[@]}"
    fi
    if has fortran; then
        compile "$FC" main.f90 phaser_fortran
        "${run[@]}"
    fi
    if has mpi; then
        compile "$MPICC" ranks.c phaser_mpi
        "${ranks[@]}"
    fi
    if has fortran_mpi; then
        compile "$MPIFC" ranks.f90 phaser_fortran_mpi
        "${ranks[@]}"
    fi
    if has pthread && has omp; then
        "${OPENMP_CC:-$CC}" -fopenmp -pthread "$consumer/unmodified.c" -o program
        PHASER_STATS=1 LD_PRELOAD=$libdir/libphaser_pthread.so "${run[@]}" 2>&1 | tee report
        grep -q '10 phases' report
        PHASER_STATS=1 LD_PRELOAD=$libdir/libphaser_omp.so "${run[@]}" 2>&1 | tee report
        grep -q '10 regions ran on phasers' report
        PHASER_STATS=1 prefix/bin/phaser-run ./program 2>&1 | tee report
        grep -q '10 regions ran on phasers' report
    fi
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
    # Without pkg-config there is no Check or hwloc: a subproject needs liburcu alone, and MPI if any.
    run_cmake_consumer -DFETCH_FROM="file://$scratch/source" -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON \
        -DCMAKE_DISABLE_FIND_PACKAGE_Python3=ON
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
