#include "party/fold.h"

#include "core/advance.h"
#include "party/kernels.h"
#include "sys/float_mode.h"

/* Above the lowest level, each keeps a partial result of this size on the stack. It is long enough
 * to repay a visit to each member, and three levels still fit the smallest stack. */
enum { PARTIAL_BYTES = 1024 };

/* One pass over the members, for some of the elements. */
struct pass {
    struct waiter *waiter;
    phaser_t *phaser;
    struct descriptor total;
    kernel_t kernel; /* NULL for a reducer */
    size_t offset;   /* of the first element, in bytes */
    size_t count;
    const struct open_link *at;
    bool failed;
};

struct reducer_call {
    struct waiter *waiter;
    phaser_t *root; /* NULL once it has returned */
};

static void terminate_if_thrown(const struct reducer_call *call)
{
    if (call->root)
        core_terminate(call->waiter, call->root, ENDING(PHASER_REASON_EXCEPTION));
}

static void call_reducer(const struct pass *pass, void *into, const void *so_far, const void *next)
{
    const phaser_reducer_t *reducer = &table_of(pass->phaser)->branch.reducer;
    if (into != so_far)
        memcpy(into, so_far, pass->count * descriptor_size(pass->total));
    struct reducer_call call ON_EXIT(terminate_if_thrown) = {pass->waiter, pass->phaser->root};
    reducer->combine(into, next, (int)pass->count, reducer->context);
    call.root = NULL;
}

ALWAYS_INLINE const unsigned char *combine(const struct pass *pass, unsigned char *into,
                                           const void *so_far, const void *next)
{
    if (pass->kernel)
        pass->kernel(into, so_far, next, pass->count);
    else
        call_reducer(pass, into, so_far, next);
    return into;
}

/* NULL after the last, or if it cannot be reached. */
ALWAYS_INLINE const unsigned char *next_contribution(struct pass *pass)
{
    while (pass->at != &table_of(pass->phaser)->members) {
        const struct member *member = container_of(pass->at, struct member, link);
        pass->at = open_list_next(pass->at);
        if (descriptor_is_none(member_contribution(member)->descriptor))
            continue;
        const unsigned char *data = member_data(pass->phaser, member, pass->total);
        pass->failed |= !data;
        return data ? data + pass->offset : NULL;
    }
    return NULL;
}

/* These fold the next contributions, and return where the result is: at `into`, unless there was
 * only one. NULL if there were none. */

ALWAYS_INLINE const unsigned char *fold_group(struct pass *pass, unsigned char *into)
{
    const unsigned char *so_far = next_contribution(pass);
    const unsigned char *next;
    for (unsigned taken = 1; so_far && taken < FAN_IN && (next = next_contribution(pass)); taken++)
        so_far = combine(pass, into, so_far, next);
    return so_far;
}

/* NOLINTBEGIN(misc-no-recursion): once for each level */
static const unsigned char *fold_groups(struct pass *pass, unsigned levels, unsigned char *into);

ALWAYS_INLINE const unsigned char *fold_levels(struct pass *pass, unsigned levels,
                                               unsigned char *into)
{
    return levels > 1 ? fold_groups(pass, levels, into) : fold_group(pass, into);
}

static const unsigned char *fold_groups(struct pass *pass, unsigned levels, unsigned char *into)
{
    _Alignas(CACHE_LINE) unsigned char on_stack[PARTIAL_BYTES];
    unsigned char *partial = descriptor_size(pass->total) > PARTIAL_BYTES
                                 ? into + descriptor_bytes(pass->total)
                                 : on_stack;
    const unsigned char *so_far = fold_levels(pass, levels - 1, into);
    const unsigned char *next;
    for (unsigned taken = 1;
         so_far && taken < FAN_IN && (next = fold_levels(pass, levels - 1, partial)); taken++)
        so_far = combine(pass, into, so_far, next);
    return so_far;
}
/* NOLINTEND(misc-no-recursion) */

static unsigned levels_of(const phaser_t *p)
{
    unsigned levels = 1;
    for (size_t span = FAN_IN; span < table_of(p)->inputs; span *= FAN_IN)
        levels++;
    return levels;
}

size_t fold_room(const phaser_t *p, struct descriptor total)
{
    return descriptor_bytes(total) * (descriptor_size(total) > PARTIAL_BYTES ? levels_of(p) : 1);
}

bool fold_range(struct waiter *waiter, phaser_t *p, struct descriptor total, unsigned char *result,
                size_t start, size_t count)
{
    SYS_DEFAULT_FLOAT_MODE;
    struct pass pass = {waiter, p, total,
                        .kernel = kernel_for(descriptor_type(total), descriptor_op(total), count)};
    unsigned levels = levels_of(p);
    size_t most = levels == 1                              ? count
                  : descriptor_size(total) < PARTIAL_BYTES ? PARTIAL_BYTES / descriptor_size(total)
                                                           : 1;
    for (; count > 0; start += pass.count, count -= pass.count) {
        pass.offset = start * descriptor_size(total);
        pass.count = count < most ? count : most;
        pass.at = open_list_next(&table_of(p)->members);
        unsigned char *into = result + pass.offset;
        const unsigned char *folded = fold_levels(&pass, levels, into);
        if (folded && folded != into)
            kernel_copy_lone(descriptor_type(total), descriptor_op(total), into, folded, pass.count,
                             descriptor_size(total));
    }
    return !pass.failed;
}

int fold_all(struct waiter *waiter, phaser_t *p, struct descriptor total, struct buffer *buffer)
{
    unsigned char *result = member_contribution(&table_of(p)->branch)->small;
    if (!descriptor_is_small(total)) {
        int error = buffer_reserve(p, buffer, fold_room(p, total));
        if (error < 0)
            return error;
        result = buffer_data(p, buffer, descriptor_bytes(total));
    }
    return result && fold_range(waiter, p, total, result, 0, (size_t)descriptor_count(total))
               ? 0
               : PHASER_NO_MEMORY;
}
