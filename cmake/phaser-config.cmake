# find_package(phaser [COMPONENTS static pthread omp fortran hwloc mpi fortran_mpi]) gives
# phaser::phaser, and phaser::<component>. Those that need another package are loaded only when asked for.
include(CMakeFindDependencyMacro)

set(_phaser_parts phaser static pthread omp fortran ${phaser_FIND_COMPONENTS})
list(TRANSFORM _phaser_parts REPLACE "^fortran_mpi$" "mpi;fortran_mpi")

foreach(_phaser_part IN LISTS _phaser_parts)
  set(_phaser_targets "${CMAKE_CURRENT_LIST_DIR}/${_phaser_part}-targets.cmake")
  if(NOT EXISTS "${_phaser_targets}")
    if(phaser_FIND_REQUIRED_${_phaser_part})
      set(phaser_FOUND FALSE)
      set(phaser_NOT_FOUND_MESSAGE "This libphaser was installed without \"${_phaser_part}\".")
    endif()
    continue()
  endif()

  # FindMPI serves only the languages that the project has enabled. In C++, <mpi.h> may need a
  # library that it does not need in C.
  set(_phaser_mpi "")
  if(_phaser_part STREQUAL "mpi")
    foreach(_phaser_language IN ITEMS C CXX)
      if(CMAKE_${_phaser_language}_COMPILER_LOADED)
        list(APPEND _phaser_mpi ${_phaser_language})
      endif()
    endforeach()
  endif()
  if(_phaser_part MATCHES "^(fortran_)?mpi$" AND NOT _phaser_mpi)
    set(_phaser_mpi Fortran)
  endif()

  if(_phaser_mpi)
    find_dependency(MPI COMPONENTS ${_phaser_mpi})
  elseif(_phaser_part STREQUAL "hwloc")
    find_dependency(PkgConfig)
    pkg_check_modules(PHASER_HWLOC REQUIRED QUIET IMPORTED_TARGET hwloc)
  endif()
  include("${_phaser_targets}")
  if(_phaser_mpi)
    list(TRANSFORM _phaser_mpi PREPEND MPI::MPI_)
    get_target_property(_phaser_links phaser::${_phaser_part} INTERFACE_LINK_LIBRARIES)
    list(FILTER _phaser_links EXCLUDE REGEX "^MPI::")
    set_property(TARGET phaser::${_phaser_part} PROPERTY INTERFACE_LINK_LIBRARIES
                 ${_phaser_links} ${_phaser_mpi})
  endif()
  set(phaser_${_phaser_part}_FOUND TRUE)
endforeach()
