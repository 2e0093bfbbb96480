include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h PHASER_HAVE_GLIBC)
if(NOT PHASER_HAVE_GLIBC)
  phaser_part("pthread drop-in" glibc)
  return()
endif()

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

# The drop-in's own copy of the library: see core.h. Its references to liburcu and to the unwinder
# are weak. Reports work without the one, and only callbacks, which it has none of, need the other.
set(calls phaser_create phaser_destroy phaser_arrive_and_elect phaser_arrived_parties
          phaser_diagnosis phaser_set_call_site)
list(TRANSFORM calls REPLACE "^(.+)$" "--redefine-sym=\\1=embedded_\\1" OUTPUT_VARIABLE renames)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded.a)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_OBJCOPY} ${renames} --wildcard --weaken-symbol=urcu_* --weaken-symbol=_Unwind_*
          --weaken-symbol=__gcc_personality_v0 $<TARGET_FILE:phaser_static> ${embedded}
  DEPENDS phaser_static VERBATIM)

add_library(phaser_pthread SHARED barrier.c cache.c glibc.c table.c ${embedded})
phaser_library(phaser_pthread pthread)
set_target_properties(phaser_pthread PROPERTIES
  GLIBC_BASE ${GLIBC_BASE} INTERPROCEDURAL_OPTIMIZATION OFF) # it would drop the .symver lines
target_compile_definitions(phaser_pthread PRIVATE GLIBC_BASE="${GLIBC_BASE}")
target_compile_options(phaser_pthread PRIVATE -fno-plt)
target_link_libraries(phaser_pthread PRIVATE ${embedded} Threads::Threads ${CMAKE_DL_LIBS})
# nodelete: threads that outlive a dlclose still run the library's exit hook.
# initfirst: its fork hooks come before those that other libraries' constructors add.
target_link_options(phaser_pthread PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/pthread.map" "LINKER:-z,nodelete"
  "LINKER:-z,initfirst")
phaser_part("pthread drop-in")
