# The Fortran module. A project that embeds libphaser gets it only by enabling Fortran itself, and a
# cross build only by naming a compiler, since a search would find the host's.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  include(CheckLanguage)
  check_language(Fortran)
endif()
if(NOT CMAKE_Fortran_COMPILER)
  phaser_part("Fortran module" "a Fortran compiler, which an outer project must enable")
  return()
endif()
enable_language(Fortran)
phaser_part("Fortran module")

# Users of another compiler build the module themselves, so its parts are joined into one file.
include(Constants.cmake)
fortran_constants(constants)
foreach(part types bindings procedures reduce)
  file(READ ${part}.inc ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part}.inc)
endforeach()

# Fortran has no templates: this writes reduce.inc out for one type. `parts` is the number of C
# elements in a Fortran one, and `takes_op` says which operations make sense.
function(reduce_type name declaration c_type parts takes_op)
  string(CONFIGURE "${reduce}" procedures_for_type @ONLY)
  set(reductions "${reductions}\n${procedures_for_type}" PARENT_SCOPE)
  set(generics "${generics}
    interface phaser_allreduce
        module procedure allreduce_${name}, allreduce_in_place_${name}
    end interface
    interface phaser_contribute
        module procedure contribute_${name}
    end interface
" PARENT_SCOPE)
endfunction()

set(reductions "")
set(generics "")
reduce_type(int32 "integer(c_int32_t)" PHASER_INT32 1 ".true.")
reduce_type(int64 "integer(c_int64_t)" PHASER_INT64 1 ".true.")
reduce_type(float "real(c_float)" PHASER_FLOAT 1 ".true.")
reduce_type(double "real(c_double)" PHASER_DOUBLE 1 ".true.")
reduce_type(float_complex "complex(c_float_complex)" PHASER_FLOAT 2 "op == PHASER_SUM")
reduce_type(double_complex "complex(c_double_complex)" PHASER_DOUBLE 2 "op == PHASER_SUM")
reduce_type(logical "logical(FOUR_BYTES)" PHASER_INT32 1 "is_logical(op)")
configure_file(phaser.f90.in phaser.f90 @ONLY)

set(module_folder "${CMAKE_CURRENT_BINARY_DIR}/modules")
set(installed_modules "${CMAKE_INSTALL_LIBDIR}/phaser/fortran")
add_library(phaser_fortran SHARED "${CMAKE_CURRENT_BINARY_DIR}/phaser.f90")
phaser_library(phaser_fortran fortran)
# Callers lay out the module's types, and pass every optional argument. So a new field or argument
# needs a new SONAME.
set_target_properties(phaser_fortran PROPERTIES
  VERSION 2.0.0 SOVERSION 2 Fortran_MODULE_DIRECTORY "${module_folder}")
target_include_directories(phaser_fortran PUBLIC "$<BUILD_INTERFACE:${module_folder}>"
                                                 "$<INSTALL_INTERFACE:${installed_modules}>")
target_link_libraries(phaser_fortran PUBLIC phaser)

install(FILES "${module_folder}/phaser.mod" DESTINATION "${installed_modules}" COMPONENT fortran)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/phaser.f90"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/phaser" COMPONENT fortran)
