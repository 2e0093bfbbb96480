/* A plug-in that carries a runtime of its own, and calls it by its exported names. */
#include "plugin.h"

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);
void GOMP_barrier(void);

static int calls;

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags)
{
    calls += (int)(threads + flags);
    body(data);
}

void GOMP_barrier(void)
{
    calls += 100;
}

static void body(void *result)
{
    GOMP_barrier();
    *(int *)result = calls;
}

static int step(void)
{
    int result = 0;
    GOMP_parallel(body, &result, 2, 0);
    return result;
}

const struct plugin plugin = {.step = step};
