# A pthread program that knows nothing of libphaser.
add_executable(straggler particles.c)
phaser_strict(straggler)
target_compile_options(straggler PRIVATE -g)
target_link_libraries(straggler PRIVATE Threads::Threads m)
add_test(NAME example_straggler COMMAND straggler)
set_tests_properties(example_straggler PROPERTIES PASS_REGULAR_EXPRESSION "^2000 steps\n$")
