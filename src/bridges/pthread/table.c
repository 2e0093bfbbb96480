#include "table.h"

#include "glibc.h"
#include "mark.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* Entries kept without holders, for barriers whose threads come and go. About 256 KiB. */
    MOST_IDLE = 256,
    BUCKET_BITS = 10 /* a few buckets for each of those */
};

/* Held for list operations alone, never across a call into libphaser, which has fork hooks too. */
static pthread_mutex_t table_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static LIST_HEAD(, entry) buckets[1 << BUCKET_BITS];
static TAILQ_HEAD(, entry) idle = TAILQ_HEAD_INITIALIZER(idle); /* the oldest first */
static unsigned idle_count;

/* Held to add an entry or to give up on one, so that all of a barrier's threads meet in one place.
 * It is taken before the table's lock. */
static pthread_mutex_t maker_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static void lock_table(void)
{
    pthread_mutex_lock(&table_lock);
}

static void unlock_table(void)
{
    pthread_mutex_unlock(&table_lock);
}

/* A child's phasers may count arrivals of threads that it lacks, so none serves a barrier again. */
static void disown_entries(void)
{
    for (size_t i = 0; i < sizeof buckets / sizeof *buckets; i++)
        for (struct entry *entry = LIST_FIRST(&buckets[i]); entry;
             entry = LIST_NEXT(entry, in_bucket))
            entry->barrier = NULL;
    maker_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    unlock_table();
}

static void add_fork_hooks(void)
{
    pthread_atfork(lock_table, unlock_table, disown_entries);
}

static void end_idleness(struct entry *entry)
{
    TAILQ_REMOVE(&idle, entry, in_idle);
    idle_count--;
}

static struct entry *hold_existing(const pthread_barrier_t *barrier, unsigned count)
{
    lock_table();
    struct entry *entry = LIST_FIRST(&buckets[hash_address(barrier, BUCKET_BITS)]);
    while (entry && !entry_serves(entry, barrier, count))
        entry = LIST_NEXT(entry, in_bucket);
    if (entry && entry->holders++ == 0)
        end_idleness(entry);
    unlock_table();
    return entry;
}

static struct entry *hold_new(const pthread_barrier_t *barrier, unsigned count)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct entry){.barrier = barrier, .count = count, .holders = 1};
    char name[sizeof "pthread_barrier 0x0123456789abcdef"];
    snprintf(name, sizeof name, "pthread_barrier %p", (const void *)barrier);
    if (phaser_create(&entry->phaser, (int)count, &(phaser_options_t){.name = name}) < 0) {
        free(entry);
        return NULL;
    }
    lock_table();
    LIST_INSERT_HEAD(&buckets[hash_address(barrier, BUCKET_BITS)], entry, in_bucket);
    unlock_table();
    return entry;
}

struct entry *table_hold(pthread_barrier_t *barrier, unsigned count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_hooks);
    struct entry *entry = hold_existing(barrier, count);
    if (entry)
        return entry;

    pthread_mutex_lock(&maker_lock);
    if (marked_count(barrier) != 0) {
        entry = hold_existing(barrier, count);
        if (!entry)
            entry = hold_new(barrier, count);
        if (!entry)
            glibc_take_over(barrier, count);
    }
    pthread_mutex_unlock(&maker_lock);
    return entry;
}

void table_release(struct entry *entry)
{
    struct entry *oldest = NULL;
    lock_table();
    if (--entry->holders == 0) {
        TAILQ_INSERT_TAIL(&idle, entry, in_idle);
        if (++idle_count > MOST_IDLE) {
            oldest = TAILQ_FIRST(&idle);
            end_idleness(oldest);
            LIST_REMOVE(oldest, in_bucket);
        }
    }
    unlock_table();
    if (oldest) {
        phaser_destroy(oldest->phaser);
        free(oldest);
    }
}
