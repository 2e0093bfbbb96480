#include "table.h"

#include "glibc.h"
#include "tag.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* Entries kept without references, for barriers whose threads come and go. About 256 KiB. */
    MOST_IDLE = 256,
    BUCKET_BITS = 10 /* a few buckets for each of those */
};

/* Held for list operations alone, never across a call into libphaser, which has fork hooks too. */
static pthread_mutex_t table_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static LIST_HEAD(, entry) buckets[1 << BUCKET_BITS];
static LIST_HEAD(, entry) retired; /* a bucket that is never searched */
static TAILQ_HEAD(, entry) idle = TAILQ_HEAD_INITIALIZER(idle); /* the oldest first */
static unsigned idle_count;

/* Held to add an entry or to give up on one, so that all of a barrier's threads meet in one place.
 * It is taken before the table's lock. */
static pthread_mutex_t creation_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static void lock_table(void)
{
    pthread_mutex_lock(&table_lock);
}

static void unlock_table(void)
{
    pthread_mutex_unlock(&table_lock);
}

static void retire_locked(struct entry *entry)
{
    atomic_store_explicit(&entry->barrier, NULL, memory_order_relaxed); /* see entry_serves() */
    LIST_REMOVE(entry, in_bucket);
    LIST_INSERT_HEAD(&retired, entry, in_bucket);
}

void table_retire(struct entry *entry)
{
    lock_table();
    retire_locked(entry);
    unlock_table();
}

/* A child's phasers may count arrivals of threads that it lacks, so none serves a barrier again. */
static void reset_in_child(void)
{
    for (size_t i = 0; i < sizeof buckets / sizeof *buckets; i++)
        while (!LIST_EMPTY(&buckets[i]))
            retire_locked(LIST_FIRST(&buckets[i]));
    creation_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    unlock_table();
}

/* Before the program's own, which may use barriers, and so must run outside these. */
__attribute__((constructor)) static void add_fork_hooks(void)
{
    pthread_atfork(lock_table, unlock_table, reset_in_child);
}

static void remove_from_idle(struct entry *entry)
{
    TAILQ_REMOVE(&idle, entry, in_idle);
    idle_count--;
}

static struct entry *acquire_existing(const pthread_barrier_t *barrier, unsigned count)
{
    lock_table();
    struct entry *entry = LIST_FIRST(&buckets[hash_address(barrier, BUCKET_BITS)]);
    while (entry && !entry_serves(entry, barrier, count))
        entry = LIST_NEXT(entry, in_bucket);
    if (entry && entry->references++ == 0 && !entry_is_abandoned(entry))
        remove_from_idle(entry);
    unlock_table();
    return entry;
}

static struct entry *acquire_new(const pthread_barrier_t *barrier, unsigned count)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct entry){.barrier = barrier, .count = count, .references = 1};
    char name[sizeof "pthread_barrier 0x0123456789abcdef"];
    snprintf(name, sizeof name, "pthread_barrier %p", (const void *)barrier);
    phaser_options_t options = {.name = name};
    if (CORE(phaser_create)(&entry->phaser, (int)count, &options) < 0) {
        free(entry);
        return NULL;
    }
    lock_table();
    LIST_INSERT_HEAD(&buckets[hash_address(barrier, BUCKET_BITS)], entry, in_bucket);
    unlock_table();
    return entry;
}

struct entry *table_acquire(pthread_barrier_t *barrier, unsigned count, enum table_mode mode)
{
    struct entry *entry = acquire_existing(barrier, count);
    if (entry || mode == TABLE_FIND)
        return entry;

    pthread_mutex_lock(&creation_lock);
    if (tag_count(barrier) != 0) {
        entry = acquire_existing(barrier, count);
        if (!entry)
            entry = acquire_new(barrier, count);
        if (!entry)
            glibc_take_over(barrier, count);
    }
    pthread_mutex_unlock(&creation_lock);
    return entry;
}

void table_release(struct entry *entry)
{
    struct entry *oldest = NULL;
    lock_table();
    if (--entry->references == 0 && !entry_is_abandoned(entry)) {
        TAILQ_INSERT_TAIL(&idle, entry, in_idle);
        if (++idle_count > MOST_IDLE) {
            oldest = TAILQ_FIRST(&idle);
            remove_from_idle(oldest);
            LIST_REMOVE(oldest, in_bucket);
        }
    }
    unlock_table();
    if (oldest) {
        /* Every call on it has returned, so this succeeds at once. */
        CORE(phaser_destroy)(oldest->phaser);
        free(oldest);
    }
}
