add_library(test_processes STATIC processes.c)
phaser_strict(test_processes)
target_link_libraries(test_processes PUBLIC phaser::phaser test_support)

foreach(subject open team room phases death fork storm)
  phaser_test(shared_${subject} ${subject}.c)
  target_link_libraries(test_shared_${subject} PRIVATE test_processes)
endforeach()

# Its handlers of SIGSEGV must be the only ones.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize" AND NOT CMAKE_CROSSCOMPILING)
  phaser_test(shared_stopped stopped.c)
  target_link_libraries(test_shared_stopped PRIVATE test_processes)
  set_property(TEST shared_stopped APPEND PROPERTY LABELS native)
endif()

# Single-stepping never gets through a load-linked loop, and takes too long in instrumented code.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT CMAKE_CROSSCOMPILING
   AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize|coverage")
  phaser_test(shared_steps steps.c)
  target_link_libraries(test_shared_steps PRIVATE test_processes)
  target_link_options(test_shared_steps PRIVATE "LINKER:-z,now") # keeps the loader out of the trace
  set_property(TEST shared_steps APPEND PROPERTY LABELS native)
endif()
