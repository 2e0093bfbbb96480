# The model's contenders on two real threads, and the tests of both programs. phaser_model itself is
# built with the virtual machine, in tests/sched. See docs/model.md.
if(NOT TARGET phaser_model)
  return()
endif()

file(GLOB contenders CONFIGURE_DEPENDS contenders/*.c)
add_executable(phaser_model_measure measure/main.c ${contenders}
                                    ${PROJECT_SOURCE_DIR}/src/bridges/openmp/team.c)
phaser_strict(phaser_model_measure)
target_include_directories(phaser_model_measure PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(phaser_model_measure PRIVATE phaser::phaser Threads::Threads m)

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME sched_model COMMAND Python3::Interpreter -B -m unittest model.test_model
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/perf)
  set_tests_properties(sched_model PROPERTIES LABELS sched
                                              ENVIRONMENT MODEL_BUILD=${PROJECT_BINARY_DIR})
endif()
