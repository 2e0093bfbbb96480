#include "glibc.h"

#include "tag.h"

#include <dlfcn.h>
#include <string.h>

static struct glibc functions;
static atomic_bool is_found; /* sequentially consistent: it publishes them */

static void find(void *function, const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    memcpy(function, &address, sizeof address); /* ISO C has no such cast */
}

/* Runs at load, since later the loader's lock may be held by a constructor that waits for the
 * caller. A sanitizer has not started by then, so this calls nothing that one intercepts. */
__attribute__((constructor)) static void find_all(void)
{
    if (is_found)
        return;
    find(&functions.init, "pthread_barrier_init");
    find(&functions.wait, "pthread_barrier_wait");
    find(&functions.destroy, "pthread_barrier_destroy");
    is_found = true;
}

/* Before glibc 2.34, another library's constructor may run before any of ours. */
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
