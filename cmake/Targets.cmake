# What every target of the project has in common.

# Language standards and warnings.
function(phaser_strict target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 CXX_STANDARD 20 C_EXTENSIONS OFF
                                             CXX_EXTENSIONS OFF)
  set(both -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Wformat=2 -Wvla)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
    list(APPEND both -Wno-conversion -Wno-missing-field-initializers) # which they give falsely
  endif()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:${both}>"
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wextra>"
    "$<$<BOOL:${PHASER_WERROR}>:-Werror>")
  target_compile_definitions(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>")
endfunction()

# A shared library that users link as phaser::<component>, installed with that component.
function(phaser_library target component)
  phaser_strict(${target})
  add_library(phaser::${component} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME ${component}
    C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN;${CMAKE_INSTALL_RPATH}")
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  set_property(GLOBAL APPEND PROPERTY PHASER_LIBRARIES ${target})
endfunction()

# Records whether an optional part is built. A second argument says what it lacks.
function(phaser_part name)
  if(ARGC EQUAL 1)
    set_property(GLOBAL APPEND PROPERTY PHASER_PARTS "built:     ${name}")
  else()
    set_property(GLOBAL APPEND PROPERTY PHASER_PARTS "not built: ${name} (needs ${ARGV1})")
  endif()
endfunction()

function(phaser_report_parts)
  get_property(parts GLOBAL PROPERTY PHASER_PARTS)
  list(SORT parts)
  foreach(part IN LISTS parts)
    message(STATUS "libphaser ${part}")
  endforeach()
endfunction()
