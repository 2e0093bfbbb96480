/* Short forms for tests of the C calls. Each fails the test if the library refuses it. */
#ifndef CORE_FIXTURE_H
#define CORE_FIXTURE_H

#include "support/test.h"

#include <phaser.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LAST_PHASE INT32_MAX
#define ONE_MILLISECOND INT64_C(1000000)
#define ONE_HOUR (3600000 * ONE_MILLISECOND)
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(__typeof__(*(array)))))

/* For hot loops: unlike Check's own assertions, it takes no lock when it holds. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("%s does not hold", #condition);                                          \
    } while (0)

#define ASSERT_COUNTS(p, phase, registered, unarrived)                                             \
    do {                                                                                           \
        ck_assert_int_eq(phaser_phase(p), phase);                                                  \
        ck_assert_int_eq(phaser_registered_parties(p), registered);                                \
        ck_assert_int_eq(phaser_unarrived_parties(p), unarrived);                                  \
        ck_assert_int_eq(phaser_arrived_parties(p), (registered) - (unarrived));                   \
    } while (0)

#define ASSERT_ENDED(p, why, final_phase)                                                          \
    do {                                                                                           \
        ck_assert(phaser_is_terminated(p));                                                        \
        ck_assert_int_eq(termination_of(p).reason, why);                                           \
        ck_assert_int_eq(termination_of(p).phase, final_phase);                                    \
    } while (0)

/* NEW_PHASER(2, .name = "x") */
#define NEW_PHASER(parties, ...) new_phaser(parties, &(phaser_options_t){__VA_ARGS__})

phaser_t *new_phaser(int parties, const phaser_options_t *options);
phaser_t *new_root(int parties);
phaser_t *new_child(phaser_t *parent, int parties);
phaser_party_t *new_party(phaser_t *p, phaser_mode_t mode);
phaser_cancel_t *new_token(void);
void destroy(phaser_t *p);
phaser_termination_t termination_of(const phaser_t *p);
int64_t monotonic_ns(void);

/* An on_advance that ends the phaser at the phase in the int at `context`. */
bool end_at_phase(int phase, int parties, void *context);

/* A notice's callback, and the context in which it keeps what it was told. */
struct tally {
    int calls;
    int result;
};
void count_notice(int result, void *tally);

/* One call on a thread of its own. finish_call() gives its result. */
struct call;
struct call *start_call(int (*function)(phaser_t *), phaser_t *p);
struct call *start_party_call(int (*function)(phaser_party_t *), phaser_party_t *party);
struct call *start_await(phaser_t *p, int phase, phaser_cancel_t *cancel);
int finish_call(struct call *call);

/* Has another thread make the last arrival at a root of one party, and stay inside on_advance until
 * the hold is released. The root is made with .on_advance = hold_advance and the hold as context.
 */
struct advance_hold {
    bool held;
    struct call *arrival;
};
bool hold_advance(int phase, int parties, void *hold);
void begin_held_advance(phaser_t *root, struct advance_hold *hold);
void release_advance(struct advance_hold *hold);

/* run_team(), with each thread made to yield often, wherever it happens to be. */
void run_jostled_team(int threads, void (*body)(int index, void *context), void *context);

/* The rest look inside the library. */

/* Moves a new tree, which has no handles or children with parties yet, to `phase`. */
void jump_to_phase(phaser_t *root, int phase);

/* These return once a thread has committed itself to sleep, so that only a wake can release it: in
 * a plain wait, in `threads` cancellable waits, and in a signal that max_lead holds back. */
void wait_for_sleeper(const phaser_t *p, int phase);
void wait_for_cancellable_sleepers(const phaser_t *p, int phase, int threads);
void wait_for_held_signal(const phaser_t *p);

/* Whether a signal has gone to sleep since the last wake, and the number of such wakes. */
bool signal_is_held(const phaser_t *p);
unsigned held_signal_wakes(const phaser_t *p);

/* Whether a plain wait for `phase` has gone to sleep since the last wake. */
bool has_slept(const phaser_t *p, int phase);

/* The nodes, live or withdrawn, on the stack for `phase`. The stack must be at rest. */
int count_nodes(const phaser_t *p, int phase);

struct outline {
    int depth;  /* 1 for a flat phaser */
    int widest; /* the most parties on one phaser */
};
struct outline outline_of(const phaser_t *root);

/* The parties that its hidden tiers were built for. */
int tiered_parties_of(const phaser_t *p);

phaser_wait_policy_t policy_of(const phaser_t *p);
int64_t spin_of(const phaser_t *p); /* 0: the policy's own */

#ifdef __cplusplus
}
#endif

#endif
