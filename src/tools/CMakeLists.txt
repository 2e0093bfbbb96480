# The commands. Each is made twice, with the paths of the build tree and with those of an installed
# tree. The second are relative, so that the tree can be moved.

file(GLOB sources CONFIGURE_DEPENDS run/*.c)
add_library(phaser_run_objects OBJECT ${sources} ../base/setting.c ../inspect/text.c
                                      ../sys/memory.c)
phaser_strict(phaser_run_objects)
target_include_directories(phaser_run_objects PUBLIC run PRIVATE .. ../../include)
target_compile_definitions(phaser_run_objects PRIVATE VERSION="${PROJECT_VERSION}")
target_link_libraries(phaser_run_objects PUBLIC Threads::Threads)
# Of the library's files it takes only the parser of settings and the quoting of names.
target_compile_options(phaser_run_objects PRIVATE -ffunction-sections)
target_link_options(phaser_run_objects INTERFACE "LINKER:--gc-sections")

set(scripts report compare timeline)

# An empty `libraries` stands for the build tree.
function(add_commands target folder libraries modules)
  foreach(library phaser phaser_omp phaser_pthread)
    set(path "$<TARGET_SONAME_FILE:${library}>")
    if(libraries)
      set(path "${libraries}/$<TARGET_SONAME_FILE_NAME:${library}>")
    endif()
    set(${library}_path "$<$<TARGET_EXISTS:${library}>:${path}>")
  endforeach()
  file(READ run/paths.c.in template)
  string(CONFIGURE "${template}" content @ONLY)
  set(paths ${CMAKE_CURRENT_BINARY_DIR}/${target}_paths_$<CONFIG>.c)
  file(GENERATE OUTPUT ${paths} CONTENT "${content}")
  add_executable(${target} ${paths})
  phaser_strict(${target})
  target_link_libraries(${target} PRIVATE phaser_run_objects)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME phaser-run
                                             RUNTIME_OUTPUT_DIRECTORY "${folder}")

  file(READ launcher.in template)
  foreach(script IN LISTS scripts)
    string(CONFIGURE "${template}" content @ONLY)
    file(GENERATE OUTPUT $<TARGET_FILE_DIR:${target}>/phaser-${script} CONTENT "${content}"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                          WORLD_READ WORLD_EXECUTE)
  endforeach()
endfunction()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS run/paths.c.in launcher.in)

add_commands(phaser_run ${PROJECT_BINARY_DIR}/bin "" ${PROJECT_SOURCE_DIR}/perf/tools)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
add_commands(phaser_run_installed ${CMAKE_CURRENT_BINARY_DIR}/installed ./${to_libraries}
             ${to_data}/phaser/tools)

# The drop-ins are defined later.
function(phaser_run_needs_libraries)
  foreach(library phaser phaser_omp phaser_pthread)
    if(TARGET ${library})
      add_dependencies(phaser_run ${library})
    endif()
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL phaser_run_needs_libraries)

install(TARGETS phaser_run_installed COMPONENT tools)
foreach(script IN LISTS scripts)
  install(PROGRAMS $<TARGET_FILE_DIR:phaser_run_installed>/phaser-${script} TYPE BIN
          COMPONENT tools)
endforeach()
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/perf/tools/*.py)
install(FILES ${modules} DESTINATION ${CMAKE_INSTALL_DATADIR}/phaser/tools COMPONENT tools)
foreach(command run ${scripts})
  configure_file(man/phaser-${command}.1.in man1/phaser-${command}.1 @ONLY)
endforeach()
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN COMPONENT docs)
