#include "party/fold.h"

#include "core/advance.h"
#include "party/kernels.h"
#include "sys/float_mode.h"

struct reducer_call {
    struct waiter *waiter;
    phaser_t *root; /* NULL once it has returned */
};

static void terminate_if_thrown(const struct reducer_call *call)
{
    if (call->root)
        core_terminate(call->waiter, call->root, ENDING(PHASER_REASON_EXCEPTION));
}

static void call_reducer(struct waiter *waiter, phaser_t *p, void *total, const void *next,
                         size_t count)
{
    const phaser_reducer_t *reducer = &table_of(p)->branch.reducer;
    struct reducer_call call ON_EXIT(terminate_if_thrown) = {waiter, p->root};
    reducer->combine(total, next, (int)count, reducer->context);
    call.root = NULL;
}

ALWAYS_INLINE bool fold(struct waiter *waiter, phaser_t *p, struct descriptor total,
                        unsigned char *result, size_t start, size_t count)
{
    SYS_DEFAULT_FLOAT_MODE;
    kernel_t kernel = kernel_for(total.type, total.op);
    const unsigned char *so_far = NULL;
    result += start * total.size;
    open_list_for_each (link, &table_of(p)->members) {
        const struct member *member = container_of(link, struct member, link);
        if (descriptor_is_none(member_contribution(member)->descriptor))
            continue;
        const unsigned char *next = member_data(p, member, total);
        if (unlikely(!next))
            return false;
        next += start * total.size;
        if (!so_far) {
            so_far = kernel ? next : memcpy(result, next, count * total.size);
        } else if (kernel) {
            kernel(result, so_far, next, count);
            so_far = result;
        } else {
            call_reducer(waiter, p, result, next, count);
        }
    }
    if (!so_far || so_far == result)
        return true;
    /* A lone contribution is the result, but a logical one must still become 0 or 1. */
    if (total.op >= PHASER_LOGICAL_AND && total.op <= PHASER_LOGICAL_XOR)
        kernel_for(total.type, PHASER_LOGICAL_OR)(result, so_far, so_far, count);
    else
        memcpy(result, so_far, count * total.size);
    return true;
}

bool fold_range(struct waiter *waiter, phaser_t *p, struct descriptor total, unsigned char *result,
                size_t start, size_t count)
{
    return fold(waiter, p, total, result, start, count);
}

int fold_all(struct waiter *waiter, phaser_t *p, struct descriptor total, struct buffer *buffer)
{
    unsigned char *result = member_contribution(&table_of(p)->branch)->small;
    if (!descriptor_is_small(total)) {
        int error = buffer_reserve(p, buffer, descriptor_bytes(total));
        if (error < 0)
            return error;
        result = buffer_data(p, buffer, descriptor_bytes(total));
    }
    return result && fold(waiter, p, total, result, 0, (size_t)total.count) ? 0 : PHASER_NO_MEMORY;
}
