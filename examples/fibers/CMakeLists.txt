phaser_example(fibers main.c fibers.c)
# The sanitizers cannot follow a switch of stacks unless the scheduler tells them of it.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize=")
  add_test(NAME example_fibers COMMAND fibers 24 3)
endif()
