#include "held.h"

#include <errno.h>
#include <string.h>

HELD_STORAGE struct entry *held[HELD_SETS][HELD_WAYS];

static pthread_key_t exit_key;
static bool have_exit_key;

static void release_all(void *unused)
{
    (void)unused;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (int set = 0; set < HELD_SETS; set++)
        for (int way = 0; way < HELD_WAYS && held[set][way]; way++)
            table_release(held[set][way]);
    memset(held, 0, sizeof held); /* a later destructor may wait again */
    pthread_setcancelstate(cancel_state, &cancel_state);
}

static void make_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, release_all) == 0;
}

static void keep(struct entry *entry)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_exit_key);
    if (have_exit_key)
        pthread_setspecific(exit_key, &exit_key);

    struct entry **set = held[hash_address(entry->barrier, HELD_SET_BITS)];
    struct entry *oldest = set[HELD_WAYS - 1];
    for (int way = HELD_WAYS - 1; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = entry;
    if (oldest)
        table_release(oldest);
}

struct entry *held_add(pthread_barrier_t *barrier, unsigned count)
{
    /* Making and freeing phasers may use files, but a barrier wait is no cancellation point. */
    int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct entry *entry = table_hold(barrier, count);
    if (entry)
        keep(entry);
    pthread_setcancelstate(cancel_state, &cancel_state);
    errno = saved_errno;
    return entry;
}
