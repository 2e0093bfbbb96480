/* Allocation. */
#ifndef SYS_MEMORY_H
#define SYS_MEMORY_H

#include <stddef.h>

/* Zeroed memory at a multiple of `alignment`, a power of two. NULL if there is none. */
void *sys_alloc(size_t size, size_t alignment);
void sys_free(void *memory);

#define sys_new(type) ((type *)sys_alloc(sizeof(type), _Alignof(type)))

#endif
