/* Asks the call stack whether the running code was called from a given frame.
 *
 * A flag in thread-local storage cannot answer that. It stays set after a longjmp(), other fibers
 * of the thread see it, and it stays behind when its own fiber moves to another thread. */
#ifndef SYS_FRAME_H
#define SYS_FRAME_H

#include <stdbool.h>
#include <stdint.h>

struct sys_frame {
    uintptr_t address;
    uintptr_t return_address;
};

/* The frame of the function that this stands in, which must not be inlined. */
#define SYS_THIS_FRAME                                                                             \
    ((struct sys_frame){(uintptr_t)__builtin_frame_address(0),                                     \
                        (uintptr_t)__builtin_return_address(0)})

/* False if the caller is certainly not inside the frame at `address`. Stacks grow down. */
static inline bool sys_frame_may_enclose(uintptr_t address)
{
    return (uintptr_t)__builtin_frame_address(0) < address;
}

/* Exact, and takes about a microsecond. The frame itself is never read, so it may be long gone. */
bool sys_frame_encloses(struct sys_frame frame);

#endif
