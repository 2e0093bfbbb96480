# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the top of the source tree.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# What the library, its tests and its examples cannot be built without.
BASE_PACKAGES=(cmake make gcc g++ pkg-config liburcu-dev check libsubunit-dev)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs the Debian packages that are missing, and says so. Elsewhere it names them, and leaves it
# to CMake to say which of them are really absent.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's equivalents of these Debian packages: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# build PRESET [TARGET...]: configures and builds in build/PRESET.
build() {
    local preset=$1
    shift
    need_packages "${BASE_PACKAGES[@]}"
    cmake --preset "$preset" -DBUILD_TESTING=ON # an install may have left it off
    cmake --build "build/$preset" --parallel "$(nproc)" ${1:+--target "$@"}
}
