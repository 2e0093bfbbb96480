/* The threads of a tree, so that reports can name anonymous parties. A thread finds its own entry
 * without a lock. Entries are given out under the tree's lock, and those of threads that have
 * exited are used again, so memory follows the number of live threads.
 *
 * It is a chain of hash tables, each larger than the last, in which an id has a window of entries.
 * Old tables stay in use, because a thread writes to its entry at every arrival, where neither a
 * lock nor an RCU read section is cheap enough. */
#include "inspect/observation.h"
#include "sys/life.h"
#include "sys/memory.h"

enum {
    WINDOW = 8,     /* entries; thread ids are mostly consecutive, so few collide */
    GROWTH = 4,     /* keeps the chain to four tables for some 600 threads */
    REUSE_FROM = 32 /* entries; a smaller table just grows, which needs no system call */
};

struct thread_table {
    struct thread_table *older;
    unsigned size;                 /* a power of two */
    _Atomic int *thread_ids;       /* apart from the entries, which are written in each phase */
    struct thread_entry entries[]; /* the ids follow them */
};

/* The entry in the window of `thread_id` that `wanted` accepts, and where its id is kept. */
ALWAYS_INLINE struct thread_entry *
scan(const phaser_t *root, int thread_id,
     bool (*wanted)(const phaser_t *, int, const struct thread_entry *), _Atomic int **id)
{
    /* ACQUIRE pairs with grow(). */
    struct thread_table *table = sys_load(&root->observation->threads, ACQUIRE);
    for (; table; table = table->older) {
        for (unsigned step = 0; step < WINDOW; step++) {
            unsigned index = ((unsigned)thread_id + step) & (table->size - 1);
            *id = &table->thread_ids[index];
            /* RELAXED: without the lock, a thread accepts only the id that it wrote itself. */
            if (wanted(root, sys_load(*id, RELAXED), &table->entries[index]))
                return &table->entries[index];
        }
    }
    return NULL;
}

static bool is_own(const phaser_t *root, int thread_id, const struct thread_entry *entry)
{
    (void)root, (void)entry;
    return thread_id == sys_local(thread_cache)->thread_id;
}

static bool is_free(const phaser_t *root, int thread_id, const struct thread_entry *entry)
{
    (void)root, (void)entry;
    return thread_id == 0;
}

/* A thread that arrived at this phase or the last may yet be wanted for a report. */
static bool is_reusable(const phaser_t *root, int thread_id, const struct thread_entry *entry)
{
    uint32_t mark = sys_load(&entry->mark, ACQUIRE); /* pairs with own_record() */
    bool recent = mark && phases_between(mark, phase_mark(state_phase(core_state(root)))) <= 1;
    return !recent && sys_thread_has_exited(thread_id);
}

static void grow(struct observation *observation, struct thread_table *newest)
{
    unsigned size = newest ? newest->size * GROWTH : WINDOW;
    struct thread_table *table =
        sys_alloc(sizeof *table + size * (sizeof(struct thread_entry) + sizeof(_Atomic int)),
                  _Alignof(struct thread_table));
    if (!table)
        return;
    table->older = newest;
    table->size = size;
    table->thread_ids = (_Atomic int *)&table->entries[size];
    sys_store(&observation->threads, table, RELEASE); /* publishes the table to scan() */
}

/* Gives a thread an entry. */
NEVER_INLINE static struct thread_entry *admit(const phaser_t *root, int thread_id)
{
    sys_assert(core_is_locked(root));
    struct observation *observation = root->observation;
    struct thread_table *newest = sys_load(&observation->threads, RELAXED);
    _Atomic int *id;
    struct thread_entry *entry = scan(root, thread_id, is_free, &id);
    if (!entry && newest && newest->size >= REUSE_FROM)
        entry = scan(root, thread_id, is_reusable, &id);
    if (!entry) {
        grow(observation, newest);
        entry = scan(root, thread_id, is_free, &id);
    }
    if (!entry)
        return NULL;
    entry->stalled_in = 0;
    sys_store(&entry->mark, 0, RELAXED);
    sys_store(id, thread_id, RELAXED);
    return entry;
}

struct thread_entry *thread_table_own(const phaser_t *root)
{
    int thread_id = sys_local(thread_cache)->thread_id;
    _Atomic int *id;
    struct thread_entry *entry = thread_id ? scan(root, thread_id, is_own, &id) : NULL;
    if (likely(entry))
        return entry;
    core_lock(root);
    entry = admit(root, current_thread_id());
    core_unlock(root);
    return entry;
}

void thread_table_last_seen_at(const phaser_t *root, uint32_t phase,
                               void (*function)(int thread_id, void *context), void *context)
{
    sys_assert(core_is_locked(root));
    /* RELAXED: the lock orders the tables and ids, and a report acts on no mark. */
    const struct thread_table *table = sys_load(&root->observation->threads, RELAXED);
    for (; table; table = table->older)
        for (unsigned index = 0; index < table->size; index++)
            if (sys_load(&table->entries[index].mark, RELAXED) == phase_mark(phase))
                function(sys_load(&table->thread_ids[index], RELAXED), context);
}

void thread_table_free(struct observation *observation)
{
    for (struct thread_table *table = sys_load(&observation->threads, RELAXED), *older; table;
         table = older) {
        older = table->older;
        sys_free(table);
    }
}
