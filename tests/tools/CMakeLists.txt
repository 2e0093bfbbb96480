if(CMAKE_CROSSCOMPILING)
  return()
endif()
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
find_program(ADDR2LINE addr2line)
if(NOT Python3_FOUND OR NOT ADDR2LINE)
  phaser_part("tests of the commands" "Python 3.9 and addr2line")
  return()
endif()
phaser_part("tests of the commands")

add_custom_target(test_tools)
add_dependencies(test_tools phaser_run phaser_run_installed)

# A user's program, tools_<kind>, with one kind of barrier.
function(solver kind source)
  add_executable(tools_${kind} ${source})
  phaser_strict(tools_${kind})
  string(TOUPPER ${kind} macro)
  target_compile_definitions(tools_${kind} PRIVATE WITH_${macro})
  target_compile_options(tools_${kind} PRIVATE -g -O1)
  target_link_libraries(tools_${kind} PRIVATE ${ARGN} Threads::Threads)
  add_dependencies(test_tools tools_${kind})
endfunction()

solver(pthread solver.c)
set(subjects run lines report perf)

# A sanitizer's libraries cannot be preloaded into other programs.
if(NOT CMAKE_C_FLAGS MATCHES "sanitize" AND TARGET phaser_pthread AND TARGET phaser_omp)
  list(APPEND subjects preload end_to_end mpi timeline)
  solver(linked solver.c phaser::phaser)
  solver(cpp solver.cpp phaser::phaser)
  find_package(OpenMP QUIET COMPONENTS C)
  if(OpenMP_C_FOUND AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    solver(openmp solver.c OpenMP::OpenMP_C)
    solver(both solver.c OpenMP::OpenMP_C)
  endif()
  if(TARGET phaser_mpi AND MPIEXEC_EXECUTABLE)
    solver(mpi ranks.c phaser::mpi)
  endif()
endif()

foreach(subject IN LISTS subjects)
  add_test(NAME tools_${subject}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py)
  set_tests_properties(tools_${subject} PROPERTIES SKIP_REGULAR_EXPRESSION "\nOK \\(skipped"
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};CMAKE=${CMAKE_COMMAND};MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()
if(preload IN_LIST subjects)
  # Installing writes a manifest into the build folder.
  set_tests_properties(tools_preload PROPERTIES RESOURCE_LOCK install)
endif()
