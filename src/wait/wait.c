#include "wait/wait.h"

#include "sys/probe.h"
#include "wait/cancel.h"
#include "wait/queue.h"

/* A wait this long is no longer about speed, so a patrol costs it nothing. */
#define FIRST_PATROL_NS MILLISECOND
/* Nobody wakes a sleeper to run its progress hook, so it naps for a quarter of its wait so far. */
#define SHORTEST_NAP_NS (20 * MICROSECOND)
#define LONGEST_NAP_NS (900 * MICROSECOND)
/* A relay can be held up for any time, by a signal handler or a debugger. After this long, which is
 * several time slices, a sleeper stops relying on one. */
#define RELAY_TRUST_NS (20 * MILLISECOND)

struct waiter {
    struct wait *wait;
    struct pace pace;
    enum step step; /* the next to take */
    struct gate *gate;
    uint32_t ticket; /* from arming the gate */
    uint32_t group;  /* to sleep in */
    uint32_t relay;  /* not zero while it is the relay of `relayed_group` */
    uint32_t relayed_group;
    int64_t wake_at_ns;
    int64_t started_ns;
    int64_t patrol_after_ns;
    struct subscription subscription; /* in use once it has a gate */
    node_t *node;
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t add_saturating(int64_t time, int64_t duration)
{
    return duration > NEVER - time ? NEVER : time + duration;
}

struct limits limits_after(int64_t timeout_ns, phaser_cancel_t *cancel)
{
    int64_t deadline = timeout_ns <= 0 ? 0 : add_saturating(sys_now_ns(), timeout_ns);
    return (struct limits){.deadline_ns = deadline, .cancel = cancel};
}

bool limits_until(struct limits *out, const struct timespec *deadline, phaser_cancel_t *cancel)
{
    *out = (struct limits){.deadline_ns = NEVER, .cancel = cancel};
    if (!deadline)
        return true;
    if (deadline->tv_nsec < 0 || deadline->tv_nsec >= SECOND)
        return false;
    if (deadline->tv_sec < NEVER / SECOND)
        out->deadline_ns = deadline->tv_sec < 0 ? 0 : deadline->tv_sec * SECOND + deadline->tv_nsec;
    return true;
}

static void subscribe(struct waiter *self)
{
    const struct wait *wait = self->wait;
    /* Without a node, cancelling also wakes the others at the common gate, which is only slower. */
    self->node = wait->stack ? node_create(wait->phase) : NULL;
    if (self->node) {
        self->gate = &self->node->gate;
        stack_push(wait->stack, self->node, wait->oracle);
    }
    self->subscription.gate = self->gate;
    self->subscription.shared = self->pace.style->shared;
    cancel_subscribe(wait->limits.cancel, &self->subscription);
}

static inline void end_relay(struct waiter *self, bool satisfied)
{
    if (likely(!self->relay))
        return;
    gate_end_relay(self->gate, self->relayed_group, self->relay, satisfied,
                   self->pace.style->shared);
    self->relay = 0;
}

static inline void clean_up(struct waiter *self)
{
    end_relay(self, false);
    if (likely(!self->subscription.gate))
        return;
    cancel_unsubscribe(self->wait->limits.cancel, &self->subscription);
    if (self->node)
        node_let_go(self->node, NODE_WITHDRAWN | NODE_ASKER_DONE);
}

/* The loop polls once more between this and the sleep. */
static void prepare_to_sleep(struct waiter *self, int64_t now)
{
    const struct wait *wait = self->wait;
    if (wait->limits.cancel && !self->subscription.gate)
        subscribe(self);
    self->wake_at_ns = wait->limits.deadline_ns;
    if (wait->patrol)
        self->wake_at_ns =
            earlier(self->wake_at_ns, add_saturating(self->started_ns, self->patrol_after_ns));
    if (self->pace.style->progress) {
        int64_t nap = SHORTEST_NAP_NS + (now - self->pace.slept_at_ns) / 4;
        self->wake_at_ns = earlier(self->wake_at_ns, now + earlier(nap, LONGEST_NAP_NS));
    }
    self->group = GROUP_DIRECT;
    if (self->pace.gave_way && now - self->pace.slept_at_ns < RELAY_TRUST_NS) {
        self->group = gate_group(self->pace.cpu);
        self->wake_at_ns = earlier(self->wake_at_ns, self->pace.slept_at_ns + RELAY_TRUST_NS);
    }
    self->ticket = gate_arm(self->gate);
}

/* Chooses the next step by the clock. Returns 0, or PHASER_TIMED_OUT. */
static int plan(struct waiter *self)
{
    struct wait *wait = self->wait;
    int64_t now = sys_now_ns();
    if (!self->started_ns)
        self->started_ns = now;
    bool late = now >= wait->limits.deadline_ns;
    if (wait->patrol && (late || now - self->started_ns >= self->patrol_after_ns))
        self->patrol_after_ns = wait->patrol(wait, now - self->started_ns);
    if (late)
        return PHASER_TIMED_OUT;
    if (wait->worked) {
        wait->worked = false;
        pace_restart(&self->pace);
    }
    self->step = pace_next(&self->pace, now);
    if (self->step > wait->costliest)
        wait->costliest = self->step;
    if (self->step != STEP_SPIN)
        end_relay(self, false);
    if (self->step == STEP_SLEEP)
        prepare_to_sleep(self, now);
    return 0;
}

static void sleep_at_gate(struct waiter *self)
{
    const struct wait *wait = self->wait;
    sys_probe(sleep, wait->oracle.subject, wait->phase);
    sys_futex_wait(&self->gate->word, self->ticket, self->group, self->wake_at_ns,
                   self->pace.style->shared);
    sys_probe(wake, wait->oracle.subject, wait->phase);
}

/* Runs the user's code that the wait may depend on. */
static void run_errands(struct waiter *self)
{
    const struct wait_style *style = self->pace.style;
    if (self->wait->holds_phase)
        return;
    if (queue_has_work() && self->wait->limits.deadline_ns > 0)
        queue_run();
    if (unlikely(style->progress) && style->progress(style->context))
        self->wait->worked = true;
}

static inline void open_with_spin(struct waiter *self)
{
    struct wait *wait = self->wait;
    if (wait->limits.deadline_ns == 0 || self->pace.style->progress || queue_has_work() ||
        (wait->style && !pace_opens_with_spin(&self->pace)))
        return;
    self->step = wait->costliest = STEP_SPIN;
    if (unlikely(self->pace.others_here)) {
        self->relayed_group = gate_group(self->pace.cpu);
        self->relay = gate_begin_relay(self->gate, self->relayed_group);
    }
}

int wait_until(struct wait *wait)
{
    static const struct wait_style plain = {.policy = PHASER_POLICY_PASSIVE};
    struct waiter self ON_EXIT(clean_up) = {
        .wait = wait,
        .pace = {.style = wait->style ? wait->style : &plain,
                 .phase = wait->phase,
                 .parties = wait->parties},
        .gate = wait->gate,
        .patrol_after_ns = FIRST_PATROL_NS,
    };
    open_with_spin(&self);
    int result = wait->poll(wait);
    for (int gave_up = 0; result == WAIT_PENDING;) {
        if (gave_up)
            return gave_up; /* only after one more poll, so that completion wins */
        enum step step = self.step;
        self.step = STEP_NONE;
        if (phaser_cancel_requested(wait->limits.cancel)) {
            gave_up = PHASER_CANCELLED;
        } else if (step == STEP_SPIN) {
            wait->spinning = true;
            result = wait_spin(wait, wait->poll);
            wait->spinning = false;
            continue;
        } else if (step == STEP_SLEEP) {
            sleep_at_gate(&self);
        } else {
            run_errands(&self);
            gave_up = plan(&self);
        }
        result = wait->poll(wait);
    }
    end_relay(&self, true);
    if (wait->style && wait->costliest != STEP_NONE)
        pace_learn(&self.pace, self.gate);
    return result;
}
