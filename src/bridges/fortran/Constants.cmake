# Writes the constants of the C headers as Fortran parameters.
#
# The names come from the headers' text, and the values from the C compiler, which spells them into
# a string in an object file. Nothing is run, so this works when cross-compiling.

# The enumerators and numeric macros of one header.
function(constant_names out header)
  file(READ ${header} text)
  string(REGEX REPLACE "/\\*([^*]|\\*+[^*/])*\\*+/" "" text "${text}")
  string(REGEX MATCHALL "enum[ a-z_]*{[^}]*}|#define PHASER_[A-Z0-9_]+ +[-(0-9]" found "${text}")
  string(REGEX MATCHALL "PHASER_[A-Z0-9_]+" found "${found}")
  set(${out} ${found} PARENT_SCOPE)
endfunction()

function(constant_values out names)
  list(TRANSFORM names REPLACE ".+" "SPELL(\\0)," OUTPUT_VARIABLE spelled)
  list(JOIN spelled "\n    " spelled)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/constants.c.in constants.c @ONLY)
  set(archive ${CMAKE_CURRENT_BINARY_DIR}/constants.a)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(PHASER_CONSTANTS_COMPILED ${CMAKE_CURRENT_BINARY_DIR}
              ${CMAKE_CURRENT_BINARY_DIR}/constants.c
              CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/include"
              COMPILE_DEFINITIONS -D_GNU_SOURCE -fno-lto OUTPUT_VARIABLE log COPY_FILE ${archive})
  if(NOT PHASER_CONSTANTS_COMPILED)
    message(FATAL_ERROR "Cannot read the constants of the C headers:\n${log}")
  endif()
  file(STRINGS ${archive} line REGEX "VALUES:[-+]" LIMIT_COUNT 1)
  string(REGEX MATCH "VALUES:[-+0-9]+" line "${line}")
  string(REGEX MATCHALL "[-+][0-9]+" values "${line}")
  set(${out} ${values} PARENT_SCOPE)
endfunction()

function(fortran_constants out)
  set(umbrella ${PROJECT_SOURCE_DIR}/include/phaser.h)
  file(STRINGS ${umbrella} headers REGEX "^#include <phaser/")
  list(TRANSFORM headers REPLACE "#include <(.*)>" "${PROJECT_SOURCE_DIR}/include/\\1")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${umbrella} ${headers})
  set(names CLOCK_MONOTONIC)
  foreach(header IN LISTS headers)
    constant_names(more ${header})
    list(APPEND names ${more})
  endforeach()
  list(REMOVE_DUPLICATES names)
  constant_values(values "${names}")

  set(text "    ! The constants of the C headers.\n")
  foreach(name value IN ZIP_LISTS names values)
    math(EXPR value "${value}")
    set(access "")
    if(name MATCHES "^PHASER_")
      set(access ", public")
    endif()
    string(APPEND text "    integer(c_int), parameter${access} :: ${name} = ${value}\n")
  endforeach()
  set(${out} "${text}" PARENT_SCOPE)
endfunction()
