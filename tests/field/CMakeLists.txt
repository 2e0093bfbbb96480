# Ways in which barriers have failed their users.

# A test that links `spied` runs the library's own object files, with spy.c around them.
add_library(spy OBJECT spy.c tour.c waiter.c)
phaser_strict(spy)
target_include_directories(spy PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(spy PRIVATE test_support)

set(wrapped posix_memalign sys_free sys_futex_wait sys_futex_wake sys_nap sched_yield
            sched_getcpu sys_cpu_count sys_now_ns cgroup_cpu_quota)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")
add_library(spied INTERFACE)
target_sources(spied INTERFACE $<TARGET_OBJECTS:spy> $<TARGET_OBJECTS:phaser_objects>)
target_link_libraries(spied INTERFACE $<TARGET_PROPERTY:phaser_static,INTERFACE_LINK_LIBRARIES>)
target_link_options(spied INTERFACE ${wrapped})

foreach(subject guest races waiting)
  phaser_test(field_${subject} ${subject}.c)
  target_link_libraries(test_field_${subject} PRIVATE spied)
endforeach()
target_compile_definitions(test_field_waiting PRIVATE CGROUPS="${CMAKE_CURRENT_SOURCE_DIR}/cgroups")

# Sanitizers, coverage and emulators make system calls of their own. The label keeps valgrind away.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize|coverage" AND NOT CMAKE_CROSSCOMPILING)
  phaser_test(field_syscalls syscalls.c)
  set_property(TEST field_syscalls APPEND PROPERTY LABELS native)
endif()
