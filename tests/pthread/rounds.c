/* POSIX's rules for a barrier's rounds. */
#include "dropin.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 300 };

static pthread_barrier_t barrier;

START_TEST(each_round_has_one_serial_thread_and_orders_memory)
{
    const int threads[] = {1, 2, 3, 16};
    ck_assert_int_eq(dropin.init(&barrier, NULL, (unsigned)threads[_i]), 0);
    check_rounds(&barrier, threads[_i], ROUNDS);
    ck_assert_int_eq(dropin.destroy(&barrier), 0);
    ck_assert_int_eq(phasers_made, 1);
}

enum { COUNT = 3, CROWD = 8 };
static _Atomic int tickets, returns, serials, early;

static void wait_while_tickets_last(int index, void *context)
{
    (void)index, (void)context;
    while (tickets++ < COUNT * ROUNDS) {
        serials += wait_is_serial(&barrier);
        int returned = ++returns;
        early += returned > tickets / COUNT * COUNT;
    }
}

/* Like check_rounds(), but without plain memory: a sanitizer cannot see glibc's ordering. */
static void check_groups(void)
{
    tickets = returns = serials = 0;
    run_team(CROWD, wait_while_tickets_last, NULL);
    ck_assert_int_eq(serials, ROUNDS);
    ck_assert_int_eq(early, 0);
}

START_TEST(more_threads_than_the_count_pass_in_groups)
{
    dropin.init(&barrier, NULL, COUNT);
    check_groups();
}

START_TEST(it_accepts_the_counts_that_glibc_accepts)
{
    const unsigned counts[] = {0, 1, 65535, 65536, 65537, INT_MAX - 1, INT_MAX, UINT_MAX};
    ck_assert_int_eq(dropin.init(&barrier, NULL, 0), EINVAL);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        pthread_barrier_t theirs;
        int result = dropin.init(&barrier, NULL, counts[i]);
        ck_assert_int_eq(result, libc.init(&theirs, NULL, counts[i]));
        if (counts[i] > 65535 && result == 0)
            ck_assert_mem_eq(&barrier, &theirs, 4 * sizeof(unsigned)); /* up to glibc's flag */
        if (result == 0)
            ck_assert_int_eq(dropin.destroy(&barrier), 0);
    }
}

START_TEST(a_process_shared_barrier_joins_two_processes)
{
    struct {
        pthread_barrier_t barrier;
        _Atomic int serials;
    } *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    ck_assert_int_eq(dropin.init(&shared->barrier, &attributes, 1), 0);
    ck_assert(wait_is_serial(&shared->barrier)); /* the memory was first one of ours */
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    ck_assert_int_eq(dropin.init(&shared->barrier, &attributes, 2), 0);

    pid_t child = fork();
    for (int round = 0; round < ROUNDS; round++)
        shared->serials += wait_is_serial(&shared->barrier);
    if (child == 0)
        _exit(0);
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    ck_assert_int_eq(shared->serials, ROUNDS);
    ck_assert_int_eq(dropin.destroy(&shared->barrier), 0);
    ck_assert_int_eq(phasers_made, 1);
}

START_TEST(a_barrier_that_glibc_initialised_over_ours_is_glibcs)
{
    dropin.init(&barrier, NULL, 1);
    libc.init(&barrier, NULL, COUNT);
    check_groups();
    ck_assert_int_eq(phasers_made, 0);
}

static void let_the_others_catch_up(void)
{
    WAIT_UNTIL(tickets >= CROWD);
}

START_TEST(without_memory_all_threads_move_to_glibc_together)
{
    creations_to_refuse = 1; /* a second try would succeed, and split the threads */
    before_creation = let_the_others_catch_up;
    dropin.init(&barrier, NULL, COUNT);
    check_groups();
    ck_assert_int_eq(dropin.destroy(&barrier), 0);
    ck_assert_int_eq(phasers_made, 0);
}

static _Atomic int signals_seen;
static _Atomic bool passed;

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

static void *wait_with_cancellation_pending(void *unused)
{
    pthread_cancel(pthread_self());
    wait_is_serial(&barrier);
    passed = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return unused;
}

START_TEST(neither_signals_nor_cancellation_end_a_wait)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL);
    dropin.init(&barrier, NULL, 2);
    pthread_t waiter = start_thread(wait_with_cancellation_pending, NULL);
    WAIT_UNTIL(arrived_at_latest_phaser() == 1);
    while (signals_seen < 50) {
        pthread_kill(waiter, SIGUSR1);
        sched_yield();
    }
    ck_assert(!passed);
    wait_is_serial(&barrier);
    join_thread(waiter);
    ck_assert(passed);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_round_has_one_serial_thread_and_orders_memory, 0, 4);
    tcase_add_test(tests, more_threads_than_the_count_pass_in_groups);
    tcase_add_test(tests, it_accepts_the_counts_that_glibc_accepts);
    tcase_add_test(tests, a_process_shared_barrier_joins_two_processes);
    tcase_add_test(tests, a_barrier_that_glibc_initialised_over_ours_is_glibcs);
    tcase_add_test(tests, without_memory_all_threads_move_to_glibc_together);
    tcase_add_test(tests, neither_signals_nor_cancellation_end_a_wait);
}
