if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  phaser_part("OpenMP drop-in" "x86-64 or aarch64")
  return()
endif()

# It is not linked to libgomp, which would then load, and bind threads, in every preloaded process.
# Its symbols have no versions, so they stand in for those of any OpenMP runtime.
add_library(phaser_omp SHARED entry.c host.c internals.c member.c module.c report.c runtime.c team.c)
phaser_library(phaser_omp omp)
target_compile_options(phaser_omp PRIVATE -fno-plt -ftls-model=initial-exec)
target_link_libraries(phaser_omp PRIVATE phaser::phaser Threads::Threads ${CMAKE_DL_LIBS})
# nodelete: libgomp's threads run the library's code between regions.
target_link_options(phaser_omp PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/omp.map" "LINKER:-z,nodelete")
phaser_part("OpenMP drop-in")
