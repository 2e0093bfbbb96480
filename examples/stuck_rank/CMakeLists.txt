if(NOT TARGET phaser_mpi)
  return()
endif()
phaser_example(stuck_rank main.c)
target_link_libraries(stuck_rank PRIVATE phaser::mpi)
target_compile_options(stuck_rank PRIVATE -g)
if(COMMAND phaser_mpi_test)
  phaser_mpi_test(example_stuck_rank 3 stuck_rank)
  set_property(TEST example_stuck_rank APPEND PROPERTY ENVIRONMENT PHASER_WATCHDOG=1s)
  set_tests_properties(example_stuck_rank PROPERTIES
    PASS_REGULAR_EXPRESSION "in phase 7 for 1 of 3 ranks[^\n]*\n  late or stuck: rank 2 on .*10 steps"
    FAIL_REGULAR_EXPRESSION "deadlock;the other ranks;late or stuck.*late or stuck")
endif()
