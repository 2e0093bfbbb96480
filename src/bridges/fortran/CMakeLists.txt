# The Fortran modules. cmake/Fortran.cmake has found a compiler that can build them.
phaser_part("Fortran module")

include(Constants.cmake)
include(Modules.cmake)
set(module_folder "${CMAKE_CURRENT_BINARY_DIR}/modules")
set(installed_modules "${CMAKE_INSTALL_LIBDIR}/phaser/fortran")
set(installed_sources "${CMAKE_INSTALL_DATADIR}/phaser")

# The library phaser_<component>, of a module that write_module() has written.
function(module_library component module)
  set(target phaser_${component})
  add_library(${target} SHARED "${CMAKE_CURRENT_BINARY_DIR}/${module}.f90" call_site.c)
  phaser_library(${target} ${component})
  set_target_properties(${target} PROPERTIES Fortran_MODULE_DIRECTORY "${module_folder}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${module_folder}>"
                                              "$<INSTALL_INTERFACE:${installed_modules}>"
                                       PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  # For call_site.c. Names with __ are the compiler's own procedures, such as a type's copy.
  set(instrumentation -finstrument-functions -finstrument-functions-exclude-function-list=__
                      -finstrument-functions-exclude-file-list=_uninstrumented.inc)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${instrumentation}>")
  install(FILES "${module_folder}/${module}.mod" DESTINATION "${installed_modules}"
          COMPONENT ${component})
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/whole/${module}.f90"
          DESTINATION "${installed_sources}" COMPONENT ${component})
endfunction()

fortran_constants(constants)
write_module(phaser procedures)
module_library(fortran phaser)
# Callers lay out the module's types, and pass every optional argument. So a new field or argument
# needs a new SONAME.
set_target_properties(phaser_fortran PROPERTIES VERSION 2.0.0 SOVERSION 2)
target_link_libraries(phaser_fortran PUBLIC phaser)

if(TARGET phaser_mpi)
  find_package(MPI 3.0 QUIET COMPONENTS C Fortran)
endif()
if(NOT TARGET phaser_mpi OR NOT MPI_Fortran_FOUND OR NOT MPI_Fortran_HAVE_F08_MODULE)
  phaser_part("Fortran MPI module" "the MPI bridge, and MPI's module mpi_f08 for this compiler")
  return()
endif()
phaser_part("Fortran MPI module")

write_module(phaser_mpi mpi_procedures)
module_library(fortran_mpi phaser_mpi)
target_sources(phaser_fortran_mpi PRIVATE communicator.c)
target_link_libraries(phaser_fortran_mpi PUBLIC phaser_fortran phaser_mpi MPI::MPI_Fortran)
install(FILES "${module_folder}/phaser_mpi_calls.mod" DESTINATION "${installed_modules}"
        COMPONENT fortran_mpi)
install(FILES communicator.c DESTINATION "${installed_sources}" COMPONENT fortran_mpi)
