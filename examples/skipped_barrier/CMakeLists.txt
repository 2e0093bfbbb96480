# An OpenMP program that knows nothing of libphaser. It hangs, so tests/tools runs such programs.
find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  add_executable(skipped_barrier solver.c)
  phaser_strict(skipped_barrier)
  target_compile_options(skipped_barrier PRIVATE -g)
  target_link_libraries(skipped_barrier PRIVATE OpenMP::OpenMP_C)
endif()
