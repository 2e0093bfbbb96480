add_library(test_fixture STATIC fixture.c inside.c jostle.c)
phaser_strict(test_fixture)
target_include_directories(test_fixture PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_fixture PUBLIC phaser::phaser test_support)

# A Check program <subject>_<stem> for each source file, linked with the fixture.
function(phaser_fixture_tests subject)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    phaser_test(${subject}_${stem} ${source})
    target_link_libraries(test_${subject}_${stem} PRIVATE test_fixture)
    if(NOT stem MATCHES "^(state|header|cgroup|settings|hidden_tiers|kernels)$")
      phaser_tiered_tests(${subject}_${stem})
    endif()
  endforeach()
endfunction()

phaser_fixture_tests(core state.c calls.c callback.c termination.c tiers.c destroy.c wrap.c
                          anonymous.c abandoned.c exceptions.cpp header.c hidden_tiers.c)
target_include_directories(test_core_state PRIVATE ${PROJECT_SOURCE_DIR}/src)

# The header with no feature macro, in the oldest standards that it promises.
add_library(header_c99 OBJECT header_c99.c)
add_library(header_cxx11 OBJECT header_cxx11.cpp)
foreach(target header_c99 header_cxx11)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 CXX_STANDARD 11 C_EXTENSIONS OFF
                                             CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -pedantic-errors -Werror)
  target_link_libraries(${target} PRIVATE phaser::phaser)
  target_link_libraries(test_core_header PRIVATE ${target})
endforeach()
