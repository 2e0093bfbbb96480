# The symbol version under which glibc first had barriers on this architecture.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(GLIBC_BASE GLIBC_2.2.5)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|ppc64le)$")
  set(GLIBC_BASE GLIBC_2.17)
else()
  phaser_part("pthread drop-in" "x86-64, aarch64 or ppc64le")
  return()
endif()
configure_file(pthread.map.in pthread.map @ONLY)

add_library(phaser_pthread SHARED barrier.c cache.c glibc.c table.c)
phaser_library(phaser_pthread pthread)
set_target_properties(phaser_pthread PROPERTIES
  GLIBC_BASE ${GLIBC_BASE} INTERPROCEDURAL_OPTIMIZATION OFF) # it would drop the .symver lines
target_compile_definitions(phaser_pthread PRIVATE GLIBC_BASE="${GLIBC_BASE}")
target_compile_options(phaser_pthread PRIVATE -fno-plt)
target_link_libraries(phaser_pthread PRIVATE phaser::phaser ${CMAKE_DL_LIBS})
# nodelete: threads that outlive a dlclose still run the library's exit hook.
target_link_options(phaser_pthread PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/pthread.map" "LINKER:-z,nodelete")
phaser_part("pthread drop-in")
