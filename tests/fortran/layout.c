/* The C side of layout.f90. */
#include <phaser.h>

#include <string.h>

int constant_count(void);
int constant_at(int index);
bool options_match(const phaser_options_t *options, size_t size);
bool sizes_match(size_t totals, size_t row, size_t info, size_t time, size_t sum);

static const int constants[] = {
#include "c_constants.inc"
};

int constant_count(void)
{
    return sizeof constants / sizeof *constants;
}

int constant_at(int index)
{
    return constants[index];
}

/* Each field is where C expects it, with the value that layout.f90 gave it. */
bool options_match(const phaser_options_t *options, size_t size)
{
    static const phaser_options_t zero;
    return size == sizeof *options && (void *)options->parent == options->context &&
           options->on_advance(3, 4, options->context) && options->progress(options->context) &&
           strcmp(options->name, " a name") == 0 && options->spin_ns == INT64_C(5000000000) &&
           options->wait_policy == PHASER_POLICY_PASSIVE && options->max_lead == 6 &&
           options->statistics && options->on_peer_death == PHASER_DEATH_DEREGISTERS &&
           options->max_handles == 7 && options->max_reduce_bytes == 8 && options->persistent &&
           options->undiagnosed &&
           memcmp(options->reserved, zero.reserved, sizeof zero.reserved) == 0;
}

bool sizes_match(size_t totals, size_t row, size_t info, size_t time, size_t sum)
{
    return totals == sizeof(phaser_stats_t) && row == sizeof(phaser_party_stats_t) &&
           info == sizeof(phaser_reduction_info_t) && time == sizeof(struct timespec) &&
           sum == sizeof(phaser_sum_t);
}
