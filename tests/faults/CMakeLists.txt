# What the platform can do to the library. `spied` comes from ../field. Tests with the label `native`
# cannot run under valgrind.

foreach(subject allocation threads)
  phaser_test(faults_${subject} ${subject}.c)
  target_link_libraries(test_faults_${subject} PRIVATE spied)
endforeach()
target_compile_definitions(test_faults_threads PRIVATE
  CGROUPS="${PROJECT_SOURCE_DIR}/tests/field/cgroups")

phaser_test(faults_dlopen dlopen.c)
set_property(TARGET test_faults_dlopen PROPERTY LINK_LIBRARIES test_support ${CMAKE_DL_LIBS})
target_include_directories(test_faults_dlopen PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test_faults_dlopen PRIVATE LIBRARY="$<TARGET_FILE:phaser>")
add_dependencies(test_faults_dlopen phaser)

# Sanitizers and qemu-user have locks of their own, which a fork or a high priority leaves held.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize" AND NOT CMAKE_CROSSCOMPILING)
  phaser_test(faults_fork fork.c)
  target_link_libraries(test_faults_fork PRIVATE spied)
  phaser_test(faults_realtime realtime.c)
  set_tests_properties(faults_realtime PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)

  set(tour ${PROJECT_SOURCE_DIR}/tests/field/tour.c)
  add_library(faults_plugin MODULE plugin.c ${tour})
  phaser_strict(faults_plugin)
  target_include_directories(faults_plugin PRIVATE ..)
  target_link_libraries(faults_plugin PRIVATE phaser::static)
  target_link_options(faults_plugin PRIVATE "LINKER:-Bsymbolic")
  phaser_test(faults_copies copies.c ${tour})
  target_compile_definitions(test_faults_copies PRIVATE PLUGIN="$<TARGET_FILE:faults_plugin>")
  target_link_libraries(test_faults_copies PRIVATE ${URCU_BP_LIBRARY} ${CMAKE_DL_LIBS})
  add_dependencies(test_faults_copies faults_plugin)
  phaser_test(faults_small_stack small_stack.c ${tour})
  set_property(TEST faults_fork faults_realtime faults_copies faults_small_stack
               APPEND PROPERTY LABELS native)
endif()
