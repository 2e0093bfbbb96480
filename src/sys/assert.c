#include "sys/assert.h"

#ifdef PHASER_ASSERTIONS
#include <stdio.h>
#include <stdlib.h>

void sys_assert_failed(const char *file, int line, const char *condition)
{
    (void)dprintf(2, "libphaser: %s:%d: broken invariant: %s\n", file, line, condition);
    abort();
}
#endif
