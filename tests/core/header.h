/* Each is compiled to an old standard, and returns the phase that a new phaser advances to. */
#ifndef CORE_HEADER_H
#define CORE_HEADER_H

int one_phase_in_c99(void);
int one_phase_in_cxx11(void);

#endif
