add_library(heat_field STATIC field.c image.c)
phaser_strict(heat_field)
target_include_directories(heat_field PUBLIC .)
target_link_libraries(heat_field PUBLIC example_support m)

find_package(OpenMP COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  phaser_part("heat example" OpenMP)
  return()
endif()
phaser_example(heat main.c solvers.c with_phaser.c)
target_link_libraries(heat PRIVATE heat_field OpenMP::OpenMP_C)
add_test(NAME example_heat COMMAND heat --size 23 --threads 5)
add_test(NAME example_heat_one_row_each COMMAND heat --size 3 --threads 8 --image thin.bmp)
set_tests_properties(example_heat example_heat_one_row_each PROPERTIES LABELS openmp)

if(TARGET phaser_omp)
  add_dependencies(heat phaser_omp) # scripts/demo preloads it
endif()
