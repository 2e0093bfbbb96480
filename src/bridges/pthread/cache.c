#include "cache.h"

#include <errno.h>
#include <stdlib.h>

CACHE_STORAGE struct cache cache;

static pthread_key_t exit_key;
static bool have_exit_key;

static void release_all(void *unused)
{
    (void)unused;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    cache_notice_abandoned_wait();
    for (int set = 0; cache.sets && set < CACHE_SETS; set++)
        for (int way = 0; way < CACHE_WAYS && cache.sets[set].ways[way]; way++)
            table_release(cache.sets[set].ways[way]);
    free(cache.sets);
    cache.sets = NULL; /* a later destructor may wait again */
    pthread_setcancelstate(cancel_state, &cancel_state);
}

static void make_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, release_all) == 0;
}

static void make_sets(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_exit_key);
    if (have_exit_key)
        pthread_setspecific(exit_key, &exit_key);
    cache.sets = calloc(CACHE_SETS, sizeof *cache.sets);
}

static void insert(struct cache_set *set, struct entry *entry)
{
    struct entry *oldest = set->ways[CACHE_WAYS - 1];
    for (int way = CACHE_WAYS - 1; way > 0; way--)
        set->ways[way] = set->ways[way - 1];
    set->ways[0] = entry;
    if (oldest)
        table_release(oldest);
}

struct entry *cache_load(pthread_barrier_t *barrier, unsigned count, enum table_mode mode)
{
    /* Making and freeing phasers may use files, but a barrier call is no cancellation point. */
    int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct entry *entry = table_acquire(barrier, count, mode);
    if (entry && !cache.sets)
        make_sets();
    if (entry && cache.sets) /* without memory for them, the reference is never released */
        insert(&cache.sets[hash_address(barrier, CACHE_SET_BITS)], entry);
    pthread_setcancelstate(cancel_state, &cancel_state);
    errno = saved_errno;
    return entry;
}
