/* Building with -DSCALE=10 makes every test ten times as large, to see how its cost grows. */
#ifndef SCALE_SIZE_H
#define SCALE_SIZE_H

#include <malloc.h>

#ifndef SCALE
#define SCALE 1
#endif

/* Memory counts as flat if it grows by less than this: two batches of retired wait nodes. */
enum { FLAT_BYTES = 2 << 20 };

static inline long heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

#endif
