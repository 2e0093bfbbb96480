# Writes the source of a module from its parts.

# Fortran has no templates: this writes reduce.inc out for one type. `parts` is the number of C
# elements in a Fortran one, and `takes_op` says which operations make sense.
function(reduce_type name declaration c_type parts takes_op)
  string(CONFIGURE "${reduce}" procedures_for_type @ONLY)
  set(reductions "${reductions}\n${procedures_for_type}" PARENT_SCOPE)
  set(generics "${generics}
    interface ${prefix}_allreduce
        module procedure allreduce_${name}, allreduce_in_place_${name}
    end interface
    interface ${prefix}_contribute
        module procedure contribute_${name}
    end interface
" PARENT_SCOPE)
endfunction()

# The calls that add to an exact sum, for each kind of real and each rank. An assumed-rank argument
# would not do, since it cannot be cut into sections.
function(sum_procedures out_procedures out_generics)
  set(texts "")
  set(specifics "")
  foreach(name float double)
    set(others "")
    set(whole "")
    foreach(rank RANGE 15)
      if(rank GREATER 4) # the code that copies grows with the rank, so leave that to the caller
        set(whole ", contiguous")
      endif()
      if(rank EQUAL 0)
        string(CONFIGURE "${sum_scalar}" text @ONLY)
      else()
        string(CONFIGURE "${sum_array}" text @ONLY)
        string(APPEND others ":,")
      endif()
      string(APPEND texts "\n${text}")
      string(APPEND specifics "        module procedure add_${name}<products>_${rank}\n")
    endforeach()
  endforeach()
  string(REPLACE "<products>" "" of_values "${specifics}")
  string(REPLACE "<products>" "_products" of_products "${specifics}")
  set(${out_procedures} "${texts}" PARENT_SCOPE)
  set(${out_generics} "
    interface phaser_sum_add
${of_values}    end interface
    interface phaser_sum_add_products
${of_products}    end interface
" PARENT_SCOPE)
endfunction()

# Fills in <prefix>.f90.in, where @part@ stands for part.inc. `own_procedures` is the part with the
# module's procedures that neither arrive nor wait.
#
# Users of another compiler build the module themselves, so whole/<prefix>.f90 is one file for them.
# <prefix>.f90, which is built here, has those procedures in an included file, by whose name
# call_site.c's instrumentation passes them over.
function(write_module prefix own_procedures)
  file(GLOB parts CONFIGURE_DEPENDS *.inc)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
  foreach(part IN LISTS parts)
    cmake_path(GET part STEM name)
    file(READ ${part} ${name})
  endforeach()

  set(reductions "")
  set(generics "")
  reduce_type(int32 "integer(c_int32_t)" PHASER_INT32 1 ".true.")
  reduce_type(int64 "integer(c_int64_t)" PHASER_INT64 1 ".true.")
  reduce_type(float "real(c_float)" PHASER_FLOAT 1 ".true.")
  reduce_type(double "real(c_double)" PHASER_DOUBLE 1 ".true.")
  reduce_type(float_complex "complex(c_float_complex)" PHASER_FLOAT 2 "op == PHASER_SUM")
  reduce_type(double_complex "complex(c_double_complex)" PHASER_DOUBLE 2 "op == PHASER_SUM")
  reduce_type(logical "logical(FOUR_BYTES)" PHASER_INT32 1 "is_logical(op)")
  reduce_type(sum "type(phaser_sum_t)" PHASER_EXACT_SUM 1 ".true.")
  sum_procedures(sums sum_generics)

  string(CONFIGURE "${helpers}\n${${own_procedures}}" local_procedures @ONLY)
  configure_file(${prefix}.f90.in whole/${prefix}.f90 @ONLY)
  file(CONFIGURE OUTPUT ${prefix}_uninstrumented.inc CONTENT "@local_procedures@" @ONLY)
  set(local_procedures "    include '${prefix}_uninstrumented.inc'\n")
  configure_file(${prefix}.f90.in ${prefix}.f90 @ONLY)
endfunction()
