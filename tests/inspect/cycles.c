/* The watchdog on threads that wait for each other. */
#include "scenario.h"

#include <unistd.h>

/* Each thread of a ring owes an arrival to its own phaser, and waits on the next one instead. Every
 * link has had its report before the main thread closes the ring, so the last report sees it all.
 */
enum { RING = 3 };

static struct ring {
    phaser_t *phasers[RING];
    enum { HANDLES, ANONYMOUS, STRANGERS } kind;
} ring;

static void owe_arrival(int index)
{
    notes[index] = gettid();
    if (ring.kind == HANDLES)
        phaser_next(join_as(ring.phasers[index], PHASER_SIGNAL_WAIT, "owed"));
    else if (ring.kind == ANONYMOUS)
        phaser_arrive(ring.phasers[index]);
}

static void *be_link(void *slot)
{
    int index = (int)((phaser_t **)slot - ring.phasers);
    phaser_t *next = ring.phasers[(index + 1) % RING];
    owe_arrival(index);
    phaser_await(next, phaser_phase(next));
    return NULL;
}

static void close_ring(void)
{
    pthread_t threads[RING];
    for (int i = 0; i < RING; i++)
        ring.phasers[i] = make(formatted("ring %d", i), ring.kind != HANDLES, NULL);
    owe_arrival(0);
    for (int i = RING - 1; i > 0; i--) {
        threads[i] = start_thread(be_link, &ring.phasers[i]);
        WAIT_UNTIL(printed(REPORT) == RING - i);
    }
    notes[RING] = printed("deadlock");
    stall(ring.phasers[1]);
    for (int i = 0; i < RING; i++)
        phaser_terminate(ring.phasers[i]);
    for (int i = 1; i < RING; i++)
        join_thread(threads[i]);
    for (int i = 0; i < RING; i++)
        phaser_destroy(ring.phasers[i]);
}

START_TEST(a_cycle_of_handles_is_a_deadlock_and_a_chain_is_not)
{
    ring.kind = HANDLES;
    const char *output = watch(close_ring);
    ck_assert_int_eq(notes[RING], 0);
    ASSERT_OCCURS(output, 1, "thread %d, last phase 0; the thread is waiting on phaser \"ring 0\"",
                  notes[2]);
    ASSERT_OCCURS(
        output, 1,
        "  deadlock:\n"
        "    phaser \"ring 1\" needs \"owed\" on thread %d, which waits on phaser \"ring 2\"\n"
        "    phaser \"ring 2\" needs \"owed\" on thread %d, which waits on phaser \"ring 0\"\n"
        "    phaser \"ring 0\" needs \"owed\" on thread %d, which waits on phaser \"ring 1\"\n",
        notes[1], notes[2], notes[0]);
}
END_TEST

START_TEST(a_cycle_of_anonymous_parties_is_a_possible_deadlock)
{
    ring.kind = ANONYMOUS;
    const char *output = watch(close_ring);
    ASSERT_OCCURS(output, 1, "possible deadlock:\n    phaser \"ring 1\" needs thread %d,",
                  notes[1]);
    ASSERT_OCCURS(output, 0, "elsewhere");
}
END_TEST

START_TEST(other_waits_are_shown_when_the_absentee_has_never_been_seen)
{
    ring.kind = STRANGERS;
    const char *output = watch(close_ring);
    ASSERT_OCCURS(output, 1, "elsewhere: thread %d is waiting on phaser \"ring 2\"", notes[1]);
    ASSERT_OCCURS(output, 0, "deadlock");
}
END_TEST

static void wait_for_own_handle(void)
{
    phaser_t *p = make("p", 0, NULL);
    phaser_party_t *party = join_as(p, PHASER_SIGNAL_WAIT, "mine");
    stall(p);
    notes[0] = printed("deadlock");
    phaser_next(party);
    stall(p);
    phaser_destroy(p);
}

START_TEST(waiting_for_a_handle_is_a_deadlock_only_in_the_thread_that_uses_it)
{
    const char *output = watch(wait_for_own_handle);
    ck_assert_int_eq(notes[0], 0);
    ASSERT_OCCURS(output, 1, "  deadlock:\n    phaser \"p\" needs \"mine\" on thread");
}
END_TEST

static void *wait_for_self(void *p)
{
    phaser_next(join_as(p, PHASER_SIGNAL_WAIT, "mine"));
    notes[0] = 1;
    WAIT_UNTIL(notes[1]);
    phaser_await(p, 1);
    return NULL;
}

/* Another waiter has the phase reported while the thread that holds it up is still running. */
static void close_a_cycle_late(void)
{
    phaser_t *p = make("p", 0, NULL);
    pthread_t thread = start_thread(wait_for_self, p);
    WAIT_UNTIL(notes[0]);
    stall(p);
    notes[2] = printed("deadlock");
    notes[1] = 1;
    WAIT_UNTIL(printed("deadlock"));
    phaser_terminate(p);
    join_thread(thread);
    phaser_destroy(p);
}

START_TEST(a_cycle_that_closes_after_its_phase_was_reported_is_still_named)
{
    const char *output = watch(close_a_cycle_late);
    ck_assert_int_eq(notes[2], 0);
    ASSERT_OCCURS(output, 1, REPORT);
    ASSERT_OCCURS(output, 1, "]\n  deadlock:\n    phaser \"p\" needs \"mine\"");
}
END_TEST

/* With so many blocked, the wait is reported from a snapshot that was taken before it began. */
static void deadlock_in_a_crowd(void)
{
    enum { CROWD = 300 };
    static pthread_t threads[CROWD];
    phaser_t *crowd = make("crowd", 1, NULL);
    phaser_t *before = make("before", 1, NULL);
    phaser_t *p = make("p", 0, NULL);
    pthread_t thread = start_thread(wait_for_self, p);
    for (int i = 0; i < CROWD; i++)
        threads[i] = start_thread(await_phase_0, crowd);
    WAIT_UNTIL(printed(REPORT));
    stall(before);
    notes[1] = 1;
    WAIT_UNTIL(printed("deadlock"));
    phaser_terminate(p);
    phaser_terminate(crowd);
    join_thread(thread);
    for (int i = 0; i < CROWD; i++)
        join_thread(threads[i]);
    phaser_destroy(p);
    phaser_destroy(before);
    phaser_destroy(crowd);
}

START_TEST(a_deadlock_that_a_shared_snapshot_misses_is_named_later)
{
    const char *output = run_scenario("PHASER_WATCHDOG", "100us", deadlock_in_a_crowd);
    ASSERT_OCCURS(output, 1, "  deadlock:\n    phaser \"p\" needs \"mine\"");
}
END_TEST

static bool make_no_progress(void *context)
{
    (void)context;
    return false;
}

static void wait_with_a_progress_hook(void)
{
    phaser_t *p;
    ck_assert_int_eq(phaser_create(&p, 0, &(phaser_options_t){.progress = make_no_progress}), 0);
    phaser_next(join_as(p, PHASER_SIGNAL_WAIT, "mine"));
    stall(p);
    phaser_destroy(p);
}

START_TEST(a_cycle_through_a_progress_hook_is_only_a_possible_deadlock)
{
    ASSERT_OCCURS(watch(wait_with_a_progress_hook), 1, "  possible deadlock:\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_cycle_that_closes_after_its_phase_was_reported_is_still_named);
    tcase_add_test(tests, a_deadlock_that_a_shared_snapshot_misses_is_named_later);
    tcase_add_test(tests, a_cycle_through_a_progress_hook_is_only_a_possible_deadlock);
    tcase_add_test(tests, a_cycle_of_handles_is_a_deadlock_and_a_chain_is_not);
    tcase_add_test(tests, a_cycle_of_anonymous_parties_is_a_possible_deadlock);
    tcase_add_test(tests, other_waits_are_shown_when_the_absentee_has_never_been_seen);
    tcase_add_test(tests, waiting_for_a_handle_is_a_deadlock_only_in_the_thread_that_uses_it);
}
