#include "sys/memory.h"

#include "sys/sanitizer.h"

#include <stdlib.h>
#include <string.h>

/* ThreadSanitizer counts allocating and freeing as writes, and cannot see what orders them. */

void *sys_alloc(size_t size, size_t alignment)
{
    void *memory;
    sanitizer_look_away();
    if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size) == 0)
        memset(memory, 0, size);
    else
        memory = NULL;
    sanitizer_look_back();
    return memory;
}

void sys_free(void *memory)
{
    sanitizer_look_away();
    free(memory);
    sanitizer_look_back();
}
