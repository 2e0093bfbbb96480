# One program from gcc, which perf/openmp/race.py runs on each OpenMP runtime.
find_package(OpenMP QUIET COMPONENTS C)
if(NOT TARGET phaser_omp OR NOT OpenMP_C_FOUND)
  return()
endif()
add_executable(openmp_workloads workloads.c)
phaser_strict(openmp_workloads)
target_link_libraries(openmp_workloads PRIVATE OpenMP::OpenMP_C)
add_dependencies(openmp_workloads phaser_omp)
