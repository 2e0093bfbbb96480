# Adds the Fortran modules if there is a compiler that can build them. A project that embeds
# libphaser gets them only by enabling Fortran itself, and a cross build only by naming a compiler,
# since a search would find the host's.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  include(CheckLanguage)
  check_language(Fortran)
endif()
if(NOT CMAKE_Fortran_COMPILER)
  phaser_part("Fortran module" "a Fortran compiler, which an outer project must enable")
  return()
endif()

enable_language(Fortran)
if(NOT PHASER_FORTRAN_SUFFICES)
  try_compile(PHASER_FORTRAN_SUFFICES ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_LIST_DIR}/features.f90)
endif()
if(NOT PHASER_FORTRAN_SUFFICES)
  phaser_part("Fortran module" "Fortran 2018's assumed-rank arrays, which \
${CMAKE_Fortran_COMPILER_ID} ${CMAKE_Fortran_COMPILER_VERSION} lacks")
  return()
endif()
add_subdirectory(src/bridges/fortran)
