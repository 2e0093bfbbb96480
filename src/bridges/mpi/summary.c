#include "summary.h"

#include <string.h>

static void merge_reductions(struct summary *total, const struct summary *next)
{
    if (descriptor_is_none(next->descriptor))
        return;
    struct descriptor merged = descriptor_merge(total->descriptor, next->descriptor);
    if (descriptor_is_none(total->descriptor))
        memcpy(total->data, next->data, sizeof total->data);
    else if (descriptor_count(merged) > 0 && fits_inline(merged))
        phaser_combine(total->data, next->data, (int)descriptor_count(merged),
                       (phaser_type_t)descriptor_type(merged), (phaser_op_t)descriptor_op(merged));
    total->descriptor = merged;
}

void summary_merge(struct summary *total, const struct summary *next)
{
    merge_reductions(total, next);
    total->contributors += next->contributors;
    total->early_senders += next->early_senders;
    total->has_parties |= next->has_parties;
    total->has_signallers |= next->has_signallers;
    if (next->terminates && !total->terminates) {
        total->terminates = true;
        total->cause = next->cause;
    }
}
