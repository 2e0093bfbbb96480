/* pthread_barrier_init after a wait that never returned. */
#include "dropin.h"

#include <setjmp.h>
#include <signal.h>

enum { OTHERS = 2000 /* barriers: more than are kept */ };

enum fate { CANCELLED, JUMPS_AND_EXITS, JUMPS_AND_GOES_ON, STAYS_BLOCKED, FATES };

/* AddressSanitizer takes the frames that asynchronous cancellation has unwound to be still there.
 */
#ifdef __SANITIZE_ADDRESS__
enum { FIRST_FATE = JUMPS_AND_EXITS };
#else
enum { FIRST_FATE = CANCELLED };
#endif

static pthread_barrier_t barrier;
static sigjmp_buf way_out;
static _Atomic bool returned, jumped, finished;

static void jump(int number)
{
    siglongjmp(way_out, number);
}

/* Pushes every phaser that can be freed out of the drop-in's caches. */
static void use_other_barriers(void)
{
    static pthread_barrier_t others[OTHERS];
    for (int i = 0; i < OTHERS; i++) {
        dropin.init(&others[i], NULL, 1);
        wait_is_serial(&others[i]);
    }
}

static void *wait_in_vain(void *argument)
{
    enum fate fate = *(const enum fate *)argument;
    if (fate == CANCELLED)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    if (sigsetjmp(way_out, 1) == 0) {
        wait_is_serial(&barrier);
        returned = true;
    }
    if (*(const enum fate *)argument == JUMPS_AND_GOES_ON) {
        use_other_barriers();
        jumped = true;
        WAIT_UNTIL(finished);
    }
    return NULL;
}

/* Leaves one arrival at a barrier of two. Returns the thread, which has been joined if it ends. */
static pthread_t abandon_a_wait(enum fate fate)
{
    static enum fate told;
    told = fate;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump}, NULL);
    dropin.init(&barrier, NULL, 2);
    pthread_t waiter = start_thread(wait_in_vain, &told);
    WAIT_UNTIL(arrived_at_latest_phaser() == 1);
    if (fate == CANCELLED)
        pthread_cancel(waiter);
    else if (fate != STAYS_BLOCKED)
        pthread_kill(waiter, SIGUSR1);
    if (fate == JUMPS_AND_GOES_ON)
        WAIT_UNTIL(jumped);
    else if (fate != STAYS_BLOCKED)
        join_thread(waiter);
    return waiter;
}

static void finish(enum fate fate, pthread_t waiter)
{
    finished = true;
    if (fate == STAYS_BLOCKED)
        pthread_kill(waiter, SIGUSR1);
    if (fate == STAYS_BLOCKED || fate == JUMPS_AND_GOES_ON)
        join_thread(waiter);
    ck_assert(!returned);
}

static _Atomic bool passed;

static void *wait_once(void *unused)
{
    wait_is_serial(&barrier);
    passed = true;
    return unused;
}

static void expect_a_fresh_barrier_of_two(void)
{
    int made = phasers_made;
    dropin.init(&barrier, NULL, 2);
    pthread_t first = start_thread(wait_once, NULL);
    WAIT_UNTIL(passed || (phasers_made > made && arrived_at_latest_phaser() == 1));
    ck_assert_msg(!passed, "one thread passed a barrier of two");
    ck_assert(wait_is_serial(&barrier));
    join_thread(first);
    check_rounds(&barrier, 2, 20);
}

START_TEST(init_forgets_an_arrival_whatever_became_of_its_thread)
{
    pthread_t waiter = abandon_a_wait((enum fate)_i);
    expect_a_fresh_barrier_of_two();
    use_other_barriers();
    finish((enum fate)_i, waiter);
}

START_TEST(init_forgets_an_arrival_from_before_the_memory_had_other_uses)
{
    pthread_t waiter = abandon_a_wait(STAYS_BLOCKED);
    dropin.init(&barrier, NULL, 3);
    check_rounds(&barrier, 3, 2);
    libc.init(&barrier, NULL, 1);
    expect_a_fresh_barrier_of_two();
    finish(STAYS_BLOCKED, waiter);
}

/* The phaser then has no arrivals, but phaser_destroy() would wait for the abandoned call. */
START_TEST(an_abandoned_arrival_counts_until_init_and_holds_up_no_later_call)
{
    pthread_t waiter = abandon_a_wait((enum fate)_i);
    use_other_barriers();
    ck_assert(wait_is_serial(&barrier));
    use_other_barriers();
    dropin.init(&barrier, NULL, 2);
    int made = phasers_made;
    check_rounds(&barrier, 2, 20);
    ck_assert_int_eq(phasers_made, made + 1);
    use_other_barriers();
    finish((enum fate)_i, waiter);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, init_forgets_an_arrival_whatever_became_of_its_thread, FIRST_FATE,
                        FATES);
    tcase_add_test(tests, init_forgets_an_arrival_from_before_the_memory_had_other_uses);
    tcase_add_loop_test(tests, an_abandoned_arrival_counts_until_init_and_holds_up_no_later_call,
                        FIRST_FATE, STAYS_BLOCKED);
}
