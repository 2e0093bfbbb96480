set(bridge ${PROJECT_SOURCE_DIR}/src/bridges/mpi)
phaser_test(mpi_large_job large_job.c ${bridge}/rank_list.c ${bridge}/roll_call.c)
target_include_directories(test_mpi_large_job PRIVATE ${PROJECT_SOURCE_DIR}/src)
phaser_test(mpi_sharing sharing.c ${bridge}/sharing.c)
target_include_directories(test_mpi_sharing PRIVATE ${PROJECT_SOURCE_DIR}/src)

if(NOT TARGET phaser_mpi)
  return()
endif()
if(NOT MPIEXEC_EXECUTABLE)
  phaser_part("MPI tests" mpiexec)
  return()
endif()

# A test `name` that runs `target` on `ranks` ranks, with the other arguments. Open MPI is held to
# this machine's shared memory and loopback.
function(phaser_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}> ${ARGN})
  set(environment
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm OMPI_MCA_plm=isolated
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_vader_single_copy_mechanism=none
    HWLOC_COMPONENTS=-gl,-opencl # these would look for X servers and GPUs
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=0 # on a busy machine each of its yields loses a time slice
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    LSAN_OPTIONS=detect_leaks=0) # Open MPI leaks
  set_tests_properties(${name} PROPERTIES LABELS mpi TIMEOUT 300 ENVIRONMENT "${environment}")
endfunction()

add_executable(test_mpi
  main.c spy.c lifetime.c phases.c reductions.c arrays.c termination.c failures.c resources.c
  funneled.c diagnosis.c)
phaser_strict(test_mpi)
target_link_libraries(test_mpi PRIVATE phaser::mpi test_support m ${CMAKE_DL_LIBS})

# Four ranks reduce their summaries, and fewer gather them. Seven make a lopsided tree.
phaser_mpi_test(mpi_2_ranks_serialized 2 test_mpi serialized)
phaser_mpi_test(mpi_3_ranks_multiple 3 test_mpi multiple)
phaser_mpi_test(mpi_4_ranks_serialized 4 test_mpi serialized)
phaser_mpi_test(mpi_7_ranks_arrays 7 test_mpi serialized arrays)
phaser_mpi_test(mpi_2_ranks_funneled 2 test_mpi funneled)
phaser_mpi_test(mpi_2_ranks_single 2 test_mpi single arrays)
phaser_mpi_test(mpi_diagnosis_funneled 4 test_mpi funneled diagnosis)
phaser_mpi_test(mpi_diagnosis_serialized 4 test_mpi serialized diagnosis)

add_executable(test_mpi_sessions sessions.c)
phaser_strict(test_mpi_sessions)
target_link_libraries(test_mpi_sessions PRIVATE phaser::mpi Threads::Threads)
phaser_mpi_test(mpi_sessions 2 test_mpi_sessions)
set_property(TEST mpi_sessions APPEND PROPERTY ENVIRONMENT PHASER_WATCHDOG=60s)
set_tests_properties(mpi_sessions PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
