#include "party/combine.h"

#include "core/await.h"
#include "party/kernels.h"

#include <string.h>

/* With fewer chunks than this, the work is over before a sleeper could wake and join in. */
enum { CHUNKS_WORTH_A_WAKE = 32 };

static bool offers_agree(const struct member *a, const struct member *b)
{
    const struct terms *terms = &member_offer(a)->terms;
    return memcmp(terms, &member_offer(b)->terms, sizeof *terms) == 0 &&
           (terms->op != OP_USER || a->reducer.combine == b->reducer.combine);
}

static void remember_offer(struct company *company, size_t place, const struct offer *offer)
{
    /* RELAXED: a hint. Written only when it changes, so that the line stays with its readers. */
    if (place < PREFETCHED_OFFERS && sys_load(&company->recent_offers[place], RELAXED) != offer)
        sys_store(&company->recent_offers[place], offer, RELAXED);
}

/* Settles the terms of the phaser's own offer, and makes room for it. A child's error stands
 * in for its offer, and reaches the root as itself. */
static struct terms negotiate(phaser_t *p)
{
    struct roster *roster = roster_of(p);
    const struct member *first = NULL;
    size_t place = 0;
    list_for_each (link, &roster->members) {
        const struct member *member = container_of(link, struct member, link);
        remember_offer(p->company, place++, member_offer(member));
        if (member_offer(member)->terms.size == 0)
            continue;
        if (member_offer(member)->terms.count < 0)
            return member_offer(member)->terms;
        if (first && !offers_agree(first, member))
            return (struct terms){.count = PHASER_MISMATCH, .size = 1};
        first = first ? first : member;
    }
    if (!first)
        return (struct terms){0};
    struct terms terms = member_offer(first)->terms;
    if (terms.op == OP_USER)
        roster->branch.reducer = first->reducer;
    if (terms.count > 0 && !terms_fit_offer(terms)) {
        int result = buffer_reserve(p, &roster->branch.large, terms_bytes(terms));
        if (result < 0)
            return (struct terms){.count = result, .size = 1};
    }
    return terms;
}

static void terminate_if_thrown(phaser_t *const *root)
{
    if (*root)
        core_terminate(*root, PHASER_REASON_EXCEPTION, 0);
}

static void call_reducer(phaser_t *p, void *total, const void *next, size_t count)
{
    const phaser_reducer_t *reducer = &roster_of(p)->branch.reducer;
    /* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): read on exit */
    phaser_t *unfinished ON_EXIT(terminate_if_thrown) = p->root;
    reducer->combine(total, next, (int)count, reducer->context);
    unfinished = NULL;
    /* NOLINTEND(clang-analyzer-deadcode.DeadStores) */
}

/* Folds elements [start, start + count) of every offer. */
ALWAYS_INLINE void fold(phaser_t *p, struct terms terms, size_t start, size_t count)
{
    const struct roster *roster = roster_of(p);
    kernel_t kernel = kernel_for(terms.type, terms.op);
    unsigned char *result = member_data(&roster->branch, terms) + start * terms.size;
    const unsigned char *total = NULL;
    list_for_each (link, &roster->members) {
        const struct member *member = container_of(link, struct member, link);
        if (member_offer(member)->terms.size == 0)
            continue;
        const unsigned char *next = member_data(member, terms) + start * terms.size;
        if (!total) {
            total = kernel ? next : memcpy(result, next, count * terms.size);
        } else if (kernel) {
            kernel(result, total, next, count);
            total = result;
        } else {
            call_reducer(p, result, next, count);
        }
    }
    if (!total || total == result)
        return;
    /* A lone offer is the result, but a logical one must still become 0 or 1. */
    if (terms.op >= PHASER_LOGICAL_AND && terms.op <= PHASER_LOGICAL_XOR)
        kernel_for(terms.type, PHASER_LOGICAL_OR)(result, total, total, count);
    else
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): negotiate() made the room */
        memcpy(result, total, count * terms.size);
}

static size_t chunk_length(struct terms terms)
{
    return terms.size < CHUNK_BYTES ? (size_t)CHUNK_BYTES / terms.size : 1;
}

static bool fold_a_chunk(phaser_t *p)
{
    struct roster *roster = roster_of(p);
    /* SEQ_CST as a gate's condition. The claim acquires the terms and every contribution. */
    uint32_t chunk = sys_load(&roster->unclaimed, SEQ_CST);
    while (chunk > 0 && !sys_cas(&roster->unclaimed, &chunk, chunk - 1, ACQUIRE, RELAXED))
        continue;
    if (chunk == 0)
        return false;
    sanitizer_acquire(&roster->unclaimed);
    struct terms terms = member_offer(&roster->branch)->terms;
    size_t length = chunk_length(terms);
    size_t start = (chunk - 1) * length;
    size_t rest = (size_t)terms.count - start;
    fold(p, terms, start, rest < length ? rest : length);
    sanitizer_release(&roster->unfinished);
    if (sys_sub(&roster->unfinished, 1, SEQ_CST) == 1) /* publishes the chunk to the closer */
        gate_wake(&p->root_block->side, p->style.shared);
    return true;
}

bool combine_help(phaser_t *p)
{
    bool helped = false;
    for (; p; p = p->parent)
        while (fold_a_chunk(p))
            helped = true;
    return helped;
}

static int poll_chunks(struct wait *wait)
{
    phaser_t *p = ((const struct tree_wait *)wait)->phaser;
    if (sys_load(&roster_of(p)->unfinished, SEQ_CST) == 0)
        return 0;
    /* A helper that threw or died never finishes. */
    return state_terminated(sys_load(&p->root_block->state, SEQ_CST)) ? 0 : WAIT_PENDING;
}

static void fold_with_help(phaser_t *p, struct terms terms, uint32_t phase)
{
    struct roster *roster = roster_of(p);
    uint32_t chunks = (uint32_t)(((size_t)terms.count - 1) / chunk_length(terms) + 1);
    sys_store(&roster->unfinished, chunks, RELAXED);
    sanitizer_release(&roster->unclaimed);
    sys_store(&roster->unclaimed, chunks, SEQ_CST); /* publishes the job to those who claim it */
    if (chunks >= CHUNKS_WORTH_A_WAKE && !p->company->recountable)
        gate_wake(&p->root_block->parity[phase & 1], p->style.shared);
    while (fold_a_chunk(p))
        continue;
    struct tree_wait rest = core_side_wait(p, phase, poll_chunks);
    rest.wait.holds_phase = true;
    wait_until(&rest.wait);
    sanitizer_acquire(&roster->unfinished);
}

void combine_members(phaser_t *p, uint32_t phase)
{
    struct terms terms = negotiate(p);
    /* Each write to the state's line may have to take it back from the spinners. */
    struct terms *published = &member_offer(&roster_of(p)->branch)->terms;
    if (memcmp(published, &terms, sizeof terms) != 0)
        *published = terms;
    if (terms.size == 0) {
        /* The duty lasts until an idle phase has emptied our offer. RELAXED: `p` is closed, so
         * nobody is setting it, and the advance publishes the change. */
        sys_and(&p->block->duties, ~(uint32_t)DUTY_COMBINE, RELAXED);
        return;
    }
    if (p->parent)
        core_add_duty(p->parent, DUTY_COMBINE);
    if (terms.count <= 0)
        return;
    if (terms_may_be_spread(terms))
        fold_with_help(p, terms, phase);
    else
        fold(p, terms, 0, (size_t)terms.count);
}

bool combine_outlived(const phaser_t *p)
{
    /* ACQUIRE: someone else may have terminated the state while the callback's verdict was here. */
    return sys_load(&p->root_block->ending, ACQUIRE) & ENDED_BY_CALLBACK;
}

int combine_collect(const phaser_party_t *party)
{
    const struct member *result = &roster_of(party->phaser->root)->branch;
    struct terms terms = member_offer(result)->terms;
    if (terms.count < 0)
        return terms.count;
    if (party->out)
        copy_elements(party->out, member_data(result, terms), terms_bytes(terms));
    return 0;
}
