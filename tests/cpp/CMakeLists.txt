foreach(subject barrier coroutine fork group owner reduce shared timeout)
  phaser_test(cpp_${subject} ${subject}.cpp)
endforeach()

add_executable(test_cpp_no_exceptions no_exceptions.cpp)
phaser_strict(test_cpp_no_exceptions)
target_compile_options(test_cpp_no_exceptions PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(test_cpp_no_exceptions PRIVATE phaser::phaser)
add_test(NAME cpp_no_exceptions COMMAND test_cpp_no_exceptions)
