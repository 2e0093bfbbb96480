# Install rules, the files that let others find the library, and packages.
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/phaser)
set(generated ${PROJECT_BINARY_DIR}/generated)

# What each pkg-config file needs besides its own library.
cmake_path(GET URCU_BP_LIBRARY PARENT_PATH urcu_folder)
if(urcu_folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  set(pc_phaser "Libs.private: -lurcu-bp")
else()
  set(pc_phaser "Libs.private: -L${urcu_folder} -lurcu-bp")
endif()
set(pc_hwloc "Requires: phaser hwloc")
set(pc_mpi "Requires: phaser")
set(pc_fortran "Requires: phaser")
set(pc_fortran_mpi "Requires: phaser_fortran phaser_mpi")
set(pc_omp "Requires.private: phaser")
set(pc_pthread "")
# Relative to the file itself, so that an installed tree can be moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

get_property(libraries GLOBAL PROPERTY PHASER_LIBRARIES)
foreach(library IN LISTS libraries)
  get_target_property(component ${library} EXPORT_NAME)
  install(TARGETS ${library} EXPORT phaser-${component} COMPONENT ${component})
  install(EXPORT phaser-${component} NAMESPACE phaser:: FILE ${component}-targets.cmake
          DESTINATION ${config_dir} COMPONENT ${component})
  if(DEFINED pc_${component})
    set(pc_dependencies "${pc_${component}}")
    set(pc_cflags "-I\${includedir}")
    if(component MATCHES "^fortran")
      set(pc_cflags "-I\${libdir}/phaser/fortran") # where the .mod files are
    endif()
    configure_file(cmake/phaser.pc.in ${generated}/${library}.pc @ONLY)
    install(FILES ${generated}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
            COMPONENT ${component})
  endif()
  if(EXISTS ${PROJECT_SOURCE_DIR}/include/phaser/${component}.h)
    install(FILES include/phaser/${component}.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/phaser
            COMPONENT ${component})
  endif()
endforeach()

install(DIRECTORY include/ TYPE INCLUDE COMPONENT phaser REGEX "/(hwloc|mpi)\\.h$" EXCLUDE)
write_basic_package_version_file(${generated}/phaser-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES cmake/phaser-config.cmake ${generated}/phaser-config-version.cmake
        DESTINATION ${config_dir} COMPONENT phaser)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT docs)
install(DIRECTORY docs TYPE DOC COMPONENT docs)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  file(GLOB headers CONFIGURE_DEPENDS include/phaser.h include/phaser/*.h)
  add_custom_command(OUTPUT man/man7/phaser.7
    COMMAND ${CMAKE_COMMAND} -E rm -rf man
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/cmake/man_pages.py ${PROJECT_VERSION} man ${headers}
    DEPENDS cmake/man_pages.py ${headers} COMMENT "Generating the man pages" VERBATIM)
  add_custom_target(man_pages ALL DEPENDS man/man7/phaser.7)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/man/ TYPE MAN COMPONENT docs)
  phaser_part("man pages")
else()
  phaser_part("man pages" "Python 3.9")
endif()

set(CPACK_PACKAGE_NAME libphaser)
set(CPACK_PACKAGE_CONTACT "The libphaser authors" CACHE STRING "The maintainer named in packages")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
# One package, with the headers. Only those who use an optional part need its dependency.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libgcc-s1, liburcu-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gfortran, libhwloc-dev, libopenmpi-dev")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME libphaser-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/build/" "/\\.git(/|$)" "/__pycache__/"
                              "/\\.mypy_cache/" "\\.bmp$")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
