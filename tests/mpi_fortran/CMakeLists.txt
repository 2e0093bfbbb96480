# This folder's name puts it after tests/fortran and tests/mpi, whose definitions it uses.
if(NOT TARGET phaser_fortran_mpi OR NOT COMMAND phaser_mpi_test)
  return()
endif()
enable_language(Fortran)

fortran_program(test_fortran_mpi calls.f90)
target_link_libraries(test_fortran_mpi PRIVATE phaser::fortran_mpi)
foreach(ranks 1 2)
  phaser_mpi_test(fortran_mpi_${ranks}_ranks ${ranks} test_fortran_mpi)
endforeach()
