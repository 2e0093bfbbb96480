/* Included before each file that runs on the virtual machine.
 *
 * Those files are compiled with -fsanitize=thread, so each atomic and plain access calls hooks.c.
 * The functions of src/sys/ are replaced at link time. This redirects what is left: the inline
 * parts of src/sys/, errno, and the string functions that the compiler does not instrument. */
#ifndef MACHINE_SEAM_H
#define MACHINE_SEAM_H

#include <errno.h>
#include <string.h>

#define sys_cpu_current real_cpu_current
#define sys_cpu_yield real_cpu_yield
#define sys_cpu_relax real_cpu_relax
#include "sys/cpu.h"
#undef sys_cpu_current
#undef sys_cpu_yield
#undef sys_cpu_relax
unsigned sys_cpu_current(void);
void sys_cpu_yield(void);
void sys_cpu_relax(void);

#include "sys/thread.h"
#undef SYS_THREAD_LOCAL
#undef sys_local
#undef SYS_AT_LOAD
#define SYS_AT_LOAD(order) __attribute__((unused))
#define SYS_THREAD_LOCAL __attribute__((section("machine_locals")))
#define sys_local(variable) ((__typeof__(&(variable)))machine_local(&(variable)))
__attribute__((const)) void *machine_local(const void *variable);

#undef errno
#define errno (*machine_errno())
__attribute__((const)) int *machine_errno(void);

void *machine_memcpy(void *to, const void *from, size_t size);
void *machine_memset(void *to, int byte, size_t size);
int machine_memcmp(const void *a, const void *b, size_t size);

#ifdef MACHINE_GUEST
#define memcpy machine_memcpy
#define memset machine_memset
#define memcmp machine_memcmp
#endif

#endif
