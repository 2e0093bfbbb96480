#include "route.h"

#include <string.h>

/* The levels of a binomial tree: the base-2 logarithm, rounded up. */
static int levels_for(int count)
{
    return count > 1 ? 32 - __builtin_clz((unsigned)count - 1) : 0;
}

int route_scratch_chunks(int ranks)
{
    return levels_for(ranks) + 1;
}

static int current_bytes(const struct route *self)
{
    return chunk_bytes(descriptor_bytes(self->descriptor), self->offset);
}

static void combine_chunk(const struct route *self, void *total, const void *next)
{
    struct descriptor descriptor = self->descriptor;
    phaser_combine(total, next, current_bytes(self) / (int)descriptor_size(descriptor),
                   (phaser_type_t)descriptor_type(descriptor),
                   (phaser_op_t)descriptor_op(descriptor));
}

/* Moves on to the next chunk after `steps` steps. Returns whether any step is left. */
static bool has_step(struct route *self, int steps)
{
    if (self->step == steps) {
        self->step = 0;
        self->offset += CHUNK_BYTES;
    }
    return steps > 0 && self->offset < descriptor_bytes(self->descriptor);
}

/* A chunk takes one step for each level on the way up, and one on the way down. At a level, the
 * contributors whose index is a multiple of its distance pair off into a parent and a child. */
bool route_by_tree(struct route *self, struct transfer *next)
{
    if (self->received)
        combine_chunk(self, self->result + self->offset, self->scratch);
    int levels = levels_for(self->count);
    while (has_step(self, 2 * levels)) {
        int step = self->step++;
        bool upwards = step < levels;
        int distance = 1 << (upwards ? step : 2 * levels - 1 - step);
        int partner = self->own_index ^ distance;
        if (self->own_index % distance != 0 || partner >= self->count)
            continue;
        bool is_parent = partner > self->own_index;
        self->received = upwards && is_parent;
        *next = (struct transfer){.buffer =
                                      self->received ? self->scratch : self->result + self->offset,
                                  .bytes = current_bytes(self),
                                  .peer = self->ranks[partner],
                                  .sends = upwards != is_parent};
        return true;
    }
    return false;
}

/* The direct route keeps a stack of partial sums, whose bottom is the result. After n contributors
 * it holds one sum for each set bit of n, as a binary counter does. */
static unsigned char *partial_sum(const struct route *self, int depth)
{
    return depth == 0 ? self->result + self->offset
                      : self->scratch + (size_t)(depth - 1) * CHUNK_BYTES;
}

/* Where the chunk of contributor number `step` goes: on top of the stack. */
static int top_depth(const struct route *self)
{
    return __builtin_popcount((unsigned)self->step);
}

/* Combines the sums that the chunk on top completes, which after the last is all of them. */
static void fold_top(struct route *self)
{
    int depth = top_depth(self);
    self->step++;
    int sums_left = self->step == self->count ? 1 : top_depth(self);
    for (; depth >= sums_left; depth--)
        combine_chunk(self, partial_sum(self, depth - 1), partial_sum(self, depth));
}

/* A chunk takes one step for each contributor. */
bool route_directly(struct route *self, struct transfer *next)
{
    if (self->received)
        fold_top(self);
    while (has_step(self, self->count)) {
        unsigned char *top = partial_sum(self, top_depth(self));
        if (self->step != self->own_index) {
            self->received = true;
            *next = (struct transfer){
                .buffer = top, .bytes = current_bytes(self), .peer = self->ranks[self->step]};
            return true;
        }
        memcpy(top, self->own + self->offset, (size_t)current_bytes(self));
        fold_top(self);
    }
    return false;
}
