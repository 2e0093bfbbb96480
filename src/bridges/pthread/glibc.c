#include "glibc.h"

#include "tag.h"

#include <dlfcn.h>
#include <string.h>

static struct glibc functions;

static void find(void *function, const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    memcpy(function, &address, sizeof address); /* ISO C has no such cast */
}

static void find_all(void)
{
    find(&functions.init, "pthread_barrier_init");
    find(&functions.wait, "pthread_barrier_wait");
    find(&functions.destroy, "pthread_barrier_destroy");
}

/* Looked up on first use, because another library's constructor may run before any of ours. */
const struct glibc *glibc(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_all);
    return &functions;
}

void glibc_take_over(pthread_barrier_t *barrier, unsigned count)
{
    union {
        pthread_barrier_t barrier;
        uint64_t words[BARRIER_WORDS];
    } fresh = {.words = {0}};
    glibc()->init(&fresh.barrier, NULL, count);
    _Atomic uint64_t *words = barrier_words(barrier);
    for (int i = 0; i < BARRIER_WORDS; i++)
        if (i != TAG_WORD) /* relaxed: the store below publishes them */
            atomic_store_explicit(&words[i], fresh.words[i], memory_order_relaxed);
    /* Publishes the other words to tag_count(). */
    atomic_store_explicit(&words[TAG_WORD], fresh.words[TAG_WORD], memory_order_release);
}
