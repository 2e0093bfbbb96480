# Runs PROGRAM with ARGS and the SETTINGS in its environment: on the OpenMP runtime alone, with the
# DROPIN, and with the DROPIN and statistics. All must succeed with the same standard output. The
# last run's standard error must match each regex in REPORT, and not ABSENT.

function(run preload)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0
            OMP_NUM_THREADS=3 "LD_PRELOAD=${preload} ${PRELOAD}" ${SETTINGS} ${ARGN} ${PROGRAM} ${ARGS}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors TIMEOUT 120)
  if(NOT status EQUAL 0 OR output STREQUAL "")
    message(FATAL_ERROR "With '${preload}' it ended with '${status}':\n${output}\n${errors}")
  endif()
  if(DEFINED expected AND NOT output STREQUAL expected)
    message(FATAL_ERROR "Without the drop-in:\n${expected}\nWith it:\n${output}")
  endif()
  set(expected "${output}" PARENT_SCOPE)
  set(errors "${errors}" PARENT_SCOPE)
endfunction()

run("")
run(${DROPIN})
if(errors MATCHES "libphaser: (OpenMP|statistics)")
  message(FATAL_ERROR "It printed without being asked:\n${errors}")
endif()
run(${DROPIN} PHASER_STATS=1)
foreach(pattern IN LISTS REPORT)
  if(NOT errors MATCHES "${pattern}")
    message(FATAL_ERROR "The report lacks '${pattern}':\n${errors}")
  endif()
endforeach()
if(ABSENT AND errors MATCHES "${ABSENT}")
  message(FATAL_ERROR "The report has '${ABSENT}':\n${errors}")
endif()
