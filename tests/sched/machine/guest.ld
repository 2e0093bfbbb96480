/* Gathers the guest's global variables, so that each run can start them afresh. */
SECTIONS {
  .guest : ALIGN(128) {
    machine_library_data = .;
    *_library.dir/*(.data .data.rel .data.rel.local .bss COMMON)
    . = ALIGN(128);
    machine_program_data = .;
    *_guest.dir/*(.data .data.rel .data.rel.local .bss COMMON)
    machine_data_end = .;
  }
  ASSERT(machine_program_data > machine_library_data, "the library's variables were not found")
} INSERT BEFORE .data;
