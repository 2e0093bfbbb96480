/* A chain of hash tables, each larger than the last, in which a thread has a window of slots. */
#include "inspect/regulars.h"

#include "core/visit.h"
#include "inspect/statistics.h"
#include "sys/life.h"
#include "sys/memory.h"

enum {
    WINDOW = 8,     /* slots; thread ids are mostly consecutive, so few collide */
    GROWTH = 4,     /* keeps the chain to four tables for some 600 threads */
    REUSE_FROM = 32 /* slots in the newest table; before that, growing is cheaper than asking */
};

struct regulars {
    struct regulars *older;
    unsigned size;            /* a power of two */
    _Atomic int *thread_ids;  /* apart from the entries, which are written in each phase */
    struct regular entries[]; /* the ids follow them */
};

/* The entry in the window of `thread_id` that `wanted` accepts, and that slot's id. */
ALWAYS_INLINE struct regular *scan(const phaser_t *root, int thread_id,
                                   bool (*wanted)(const phaser_t *, int, const struct regular *),
                                   _Atomic int **id)
{
    /* ACQUIRE pairs with grow(). */
    struct regulars *table = sys_load(&root->observation->regulars, ACQUIRE);
    for (; table; table = table->older) {
        for (unsigned step = 0; step < WINDOW; step++) {
            unsigned slot = ((unsigned)thread_id + step) & (table->size - 1);
            *id = &table->thread_ids[slot];
            /* RELAXED: without the lock, a thread accepts only the id that it wrote itself. */
            if (wanted(root, sys_load(*id, RELAXED), &table->entries[slot]))
                return &table->entries[slot];
        }
    }
    return NULL;
}

static bool is_own(const phaser_t *root, int thread_id, const struct regular *entry)
{
    (void)root, (void)entry;
    return thread_id == visit_thread_id();
}

static bool is_free(const phaser_t *root, int thread_id, const struct regular *entry)
{
    (void)root, (void)entry;
    return thread_id == 0;
}

/* A thread that arrived at this phase or the last may yet be wanted for a report. */
static bool is_abandoned(const phaser_t *root, int thread_id, const struct regular *entry)
{
    uint32_t mark = sys_load(&entry->mark, ACQUIRE); /* pairs with its last arrival */
    bool recent = mark && phases_between(mark, phase_mark(state_phase(core_state(root)))) <= 1;
    return !recent && sys_thread_has_exited(thread_id);
}

static void grow(struct observation *observation, struct regulars *newest)
{
    unsigned size = newest ? newest->size * GROWTH : WINDOW;
    struct regulars *table =
        sys_alloc(sizeof *table + size * (sizeof(struct regular) + sizeof(_Atomic int)),
                  _Alignof(struct regulars));
    if (!table)
        return;
    table->older = newest;
    table->size = size;
    table->thread_ids = (_Atomic int *)&table->entries[size];
    sys_store(&observation->regulars, table, RELEASE); /* publishes the table to scan() */
}

/* Under the lock. */
static struct regular *admit(phaser_t *root, int thread_id)
{
    struct observation *observation = root->observation;
    struct regulars *newest = sys_load(&observation->regulars, RELAXED);
    _Atomic int *id;
    struct regular *entry = scan(root, thread_id, is_free, &id);
    if (!entry && newest && newest->size >= REUSE_FROM)
        entry = scan(root, thread_id, is_abandoned, &id);
    if (!entry) {
        grow(observation, newest);
        entry = scan(root, thread_id, is_free, &id);
    }
    if (!entry)
        return NULL;
    if (entry->record)
        records_retire(&observation->statistics->records, entry->record);
    entry->record = observation->statistics
                        ? records_open(&observation->statistics->records, NULL, thread_id)
                        : NULL;
    sys_store(&entry->mark, 0, RELAXED);
    sys_store(id, thread_id, RELAXED);
    return entry;
}

struct regular *regulars_own(phaser_t *root)
{
    _Atomic int *id;
    struct regular *entry = scan(root, visit_thread_id(), is_own, &id);
    if (likely(entry))
        return entry;
    core_lock(root);
    entry = admit(root, visit_thread_id());
    core_unlock(root);
    return entry;
}

void regulars_last_seen_at(const phaser_t *root, uint32_t phase,
                           void (*function)(int thread_id, void *context), void *context)
{
    /* RELAXED: the lock orders the tables and ids, and a report acts on no mark. */
    const struct regulars *table = sys_load(&root->observation->regulars, RELAXED);
    for (; table; table = table->older)
        for (unsigned slot = 0; slot < table->size; slot++)
            if (sys_load(&table->entries[slot].mark, RELAXED) == phase_mark(phase))
                function(sys_load(&table->thread_ids[slot], RELAXED), context);
}

void regulars_free(struct observation *observation)
{
    for (struct regulars *table = sys_load(&observation->regulars, RELAXED), *older; table;
         table = older) {
        older = table->older;
        sys_free(table);
    }
}
