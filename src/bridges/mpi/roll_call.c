#include "roll_call.h"

#include "clock.h"

#include <stdlib.h>

/* Beside the ranks, as callers. The lowest prevails. */
enum { REPORTED = -1, NOBODY = INT32_MAX };

enum {
    /* Few enough that a timed wait still ends on time. */
    CALLS_PER_POLL = 256,
    /* A caller that has been away from MPI needs several polls to get what has arrived. */
    LEAST_QUIET_POLLS = 8
};

/* From one delay to the next: time for a call to reach every rank. */
#define STEP_NS (10 * MILLISECOND)
#define STEP_PER_RANK_NS (20 * MICROSECOND)
/* The answers have stopped after a quarter of the limit, within these bounds. The first is many
 * time slices, for ranks that share CPUs. */
#define SHORTEST_QUIET_NS (100 * MILLISECOND)
#define LONGEST_QUIET_NS (2 * SECOND)

static int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* The golden ratio spreads the places evenly over any block or stride of ranks. */
static int64_t delay_ns(const struct roll_call *self)
{
    uint64_t fraction = (uint32_t)((uint32_t)self->rank * UINT32_C(0x9e3779b9));
    uint64_t place = fraction * (uint64_t)self->ranks >> 32;
    return bit_length(place) * (STEP_NS + self->ranks * STEP_PER_RANK_NS);
}

static int64_t quiet_ns(const struct roll_call *self)
{
    int64_t ns = self->limit_ns / 4;
    return ns < SHORTEST_QUIET_NS  ? SHORTEST_QUIET_NS
           : ns > LONGEST_QUIET_NS ? LONGEST_QUIET_NS
                                   : ns;
}

void roll_call_free(struct roll_call *self)
{
    free(self->has_answered);
    self->has_answered = NULL;
}

static void catch_up(struct roll_call *self, int64_t phase, int64_t now_ns)
{
    if (self->since_ns != 0 && phase <= self->phase)
        return;
    roll_call_free(self);
    self->phase = phase;
    self->since_ns = now_ns;
    self->caller = NOBODY;
}

static void break_quiet(struct roll_call *self, int64_t now_ns)
{
    self->quiet_since_ns = now_ns;
    self->quiet_polls = 0;
}

/* A stuck rank can keep some ranks in one phase and let others into the next. Both answer. */
void roll_call_receive(struct roll_call *self, int sender, struct roll_message message,
                       int64_t now_ns)
{
    catch_up(self, message.phase, now_ns);
    bool is_current = message.phase == self->phase;
    if (is_current && message.caller < self->caller)
        self->caller = message.caller;
    if (is_current && self->has_answered) {
        self->has_answered[sender] = true;
        break_quiet(self, now_ns);
    }
    if (message.caller == sender)
        self->send(self->context, sender,
                   (struct roll_message){message.phase, is_current ? self->caller : NOBODY});
}

static void begin_calling(struct roll_call *self)
{
    self->has_answered = calloc((size_t)self->ranks, sizeof *self->has_answered);
    if (!self->has_answered)
        return;
    self->has_answered[self->rank] = true;
    self->caller = self->rank;
    self->called = 1;
}

static void call_some(struct roll_call *self)
{
    for (int i = 0; i < CALLS_PER_POLL && self->called < self->ranks; i++, self->called++) {
        int peer = (int)(((int64_t)self->rank + self->called) % self->ranks);
        if (!self->send(self->context, peer, (struct roll_message){self->phase, self->rank}))
            return;
    }
}

const bool *roll_call_poll(struct roll_call *self, int64_t phase, int64_t now_ns)
{
    catch_up(self, phase, now_ns);
    if (self->caller == NOBODY && now_ns - self->since_ns - delay_ns(self) >= self->limit_ns)
        begin_calling(self);
    if (self->caller != self->rank)
        return NULL;
    if (self->called < self->ranks) {
        call_some(self);
        break_quiet(self, now_ns);
    }
    if (++self->quiet_polls < LEAST_QUIET_POLLS || now_ns - self->quiet_since_ns < quiet_ns(self))
        return NULL;
    self->caller = REPORTED;
    return self->has_answered;
}
