#include "sys/memory.h"

#include "sys/sanitizer.h"

#include <stdlib.h>
#include <string.h>

void *sys_alloc(size_t size, size_t alignment)
{
    void *memory;
    if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size) != 0)
        return NULL;
    memset(memory, 0, size);
    sanitizer_release(memory); /* it counts malloc and free as writes */
    return memory;
}

void sys_free(void *memory)
{
    sanitizer_acquire(memory);
    free(memory);
}
