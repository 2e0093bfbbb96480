#include "party/chunks.h"

#include "core/await.h"

/* With fewer chunks than this, the work is over before a sleeper could wake and join in. */
enum { CHUNKS_WORTH_A_WAKE = 32 };
/* A few time slices, so that a helper that has only been preempted is seldom given up on. */
#define HELPER_PATIENCE_NS (10 * MILLISECOND)

static size_t chunk_length(struct descriptor total)
{
    return descriptor_size(total) < CHUNK_BYTES ? (size_t)CHUNK_BYTES / descriptor_size(total) : 1;
}

static bool fold_a_chunk(struct waiter *waiter, phaser_t *p)
{
    struct party_table *table = table_of(p);
    /* The claim acquires the descriptor and every contribution. A job that is missed gets done. */
    uint32_t chunk = sys_load(&table->unclaimed, RELAXED);
    while (chunk > 0 && !sys_cas(&table->unclaimed, &chunk, chunk - 1, ACQUIRE, RELAXED))
        continue;
    if (chunk == 0)
        return false;
    sanitizer_acquire(&table->unclaimed);
    struct descriptor total = member_contribution(&table->branch)->descriptor;
    size_t length = chunk_length(total);
    size_t start = (chunk - 1) * length;
    size_t rest = descriptor_bytes(total) / descriptor_size(total) - start;
    unsigned char *result =
        descriptor_count(total) > 0 ? member_room(p, &table->branch, total) : NULL;
    if (!result || !fold_range(waiter, p, total, result, start, rest < length ? rest : length))
        return false; /* the chunk stays unfinished */
    sanitizer_release(&table->unfinished);
    if (sys_sub(&table->unfinished, 1, SEQ_CST) == 1) /* publishes the chunk to the closer */
        eventcount_wake(&p->root_block->side);
    return true;
}

bool chunks_help(struct waiter *waiter, phaser_t *p)
{
    bool helped = false;
    for (; p; p = p->parent)
        while (fold_a_chunk(waiter, p))
            helped = true;
    return helped;
}

static int poll_finished(struct wait *wait)
{
    const phaser_t *p = ((const struct tree_wait *)wait)->phaser;
    if (sys_load(&table_of(p)->unfinished, SEQ_CST) == 0)
        return 0;
    /* A helper whose reducer threw never finishes. Any other may be reading borrowed arrays. */
    bool gives_up = !sys_load(&table_of(p)->reads_borrowed, RELAXED);
    return gives_up && state_terminated(block_load(p->root_block, SEQ_CST)) ? 0 : WAIT_PENDING;
}

/* Returns 0, or PHASER_TIMED_OUT if a helper was given up on. */
static int share_out(struct waiter *waiter, phaser_t *p, struct descriptor total, uint32_t phase)
{
    struct party_table *table = table_of(p);
    uint32_t chunks = (uint32_t)(((size_t)descriptor_count(total) - 1) / chunk_length(total) + 1);
    sys_store(&table->unfinished, chunks, RELAXED);
    sanitizer_release(&table->unclaimed);
    sys_store(&table->unclaimed, chunks, RELEASE); /* publishes the job to those who claim it */
    if (chunks >= CHUNKS_WORTH_A_WAKE)
        eventcount_wake(&p->root_block->parity[phase & 1]);
    while (fold_a_chunk(waiter, p))
        continue;
    struct tree_wait rest = core_side_wait(waiter, p, NULL);
    if (p->party_state->allocator->never_frees)
        rest.wait.limits = limits_after(HELPER_PATIENCE_NS, NULL);
    int result = wait_for(&rest.wait, poll_finished);
    sanitizer_acquire(&table->unfinished);
    return result;
}

int chunks_fold(struct waiter *waiter, phaser_t *p, struct descriptor total, uint32_t phase)
{
    struct party_table *table = table_of(p);
    int error = buffer_reserve(p, &table->branch.large, fold_room(p, total));
    if (error < 0)
        return error;
    /* If an earlier try at this advance was cut short, its helpers may still be at work. */
    bool is_retry =
        p->party_state->allocator->never_frees && table->shared_out_in == phase_mark(phase);
    table->shared_out_in = phase_mark(phase);
    if (!is_retry && share_out(waiter, p, total, phase) == 0)
        return 0;
    sys_store(&table->unclaimed, 0, RELAXED); /* whoever claims one after all does no harm */
    table->result_is_spare = true;
    return fold_all(waiter, p, total, &table->spare);
}
