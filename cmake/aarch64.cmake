# Cross-builds for aarch64 with Debian's compilers, and runs tests under qemu-user.
#
# The environment variable PHASER_AARCH64_ROOT names a folder into which the arm64 packages of
# liburcu and Check are unpacked, as scripts/cross-test does. Leave it unset if they are installed.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

set(PHASER_AARCH64_ROOT "$ENV{PHASER_AARCH64_ROOT}" CACHE PATH "Unpacked arm64 packages")
set(aarch64_libraries "${PHASER_AARCH64_ROOT}/usr/lib/aarch64-linux-gnu")

if(PHASER_AARCH64_ROOT)
  set(CMAKE_FIND_ROOT_PATH "${PHASER_AARCH64_ROOT}" /usr/aarch64-linux-gnu)
  set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
  set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
  # Debian keeps some headers apart for each architecture.
  foreach(language C CXX)
    set(CMAKE_${language}_STANDARD_INCLUDE_DIRECTORIES
        "${PHASER_AARCH64_ROOT}/usr/include/aarch64-linux-gnu")
  endforeach()
  set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${aarch64_libraries}")
  set(ENV{PKG_CONFIG_SYSROOT_DIR} "${PHASER_AARCH64_ROOT}")
endif()
set(ENV{PKG_CONFIG_LIBDIR} "${aarch64_libraries}/pkgconfig")

set(CMAKE_CROSSCOMPILING_EMULATOR
    qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=/lib:${aarch64_libraries}")
