/* Only the main thread may call MPI. The fixture checks that after every test. */
#include "ranks.h"

#include <string.h>

enum { PHASES = 20 };

static phaser_mpi_t *phaser;
static phaser_mpi_party_t *worker;

static void *call_what_only_the_main_thread_may(void *unused)
{
    phaser_mpi_t *p = NULL;
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_WORLD, NULL), PHASER_THREAD_LEVEL);
    EXPECT_EQ(phaser_mpi_finish(phaser), PHASER_THREAD_LEVEL);
    EXPECT_EQ(phaser_mpi_destroy(phaser), PHASER_THREAD_LEVEL);
    EXPECT_EQ(phaser_mpi_progress(phaser), 0);
    return unused;
}

START_TEST(other_threads_cannot_create_or_destroy)
{
    phaser = create();
    join_thread(start_thread(call_what_only_the_main_thread_may, NULL));
    EXPECT(strstr(phaser_strerror(PHASER_THREAD_LEVEL), "main thread"));
    expect_all_left(phaser, 0);
}

static _Atomic int naps;

/* Runs between the main thread's naps, once the policy is passive. */
static bool count_naps(void *unused)
{
    (void)unused;
    naps += pthread_equal(pthread_self(), main_thread) != 0;
    return false;
}

static void *arrive_after_a_nap(void *unused)
{
    WAIT_UNTIL(naps >= 2);
    EXPECT_EQ(phaser_mpi_next(worker), 1);
    phaser_mpi_leave(worker);
    return unused;
}

START_TEST(a_sleeping_main_thread_starts_the_exchange_for_the_last_arrival)
{
    phaser_options_t options = {
        .progress = count_naps, .wait_policy = PHASER_POLICY_PASSIVE, .statistics = _i};
    EXPECT_EQ(phaser_mpi_create(&phaser, MPI_COMM_WORLD, &options), 0);
    phaser_mpi_party_t *party = join(phaser);
    worker = join(phaser);
    naps = 0;
    pthread_t thread = start_thread(arrive_after_a_nap, NULL);
    EXPECT_EQ(phaser_mpi_next(party), 1);
    join_thread(thread);
    phaser_mpi_leave(party);
    expect_all_left(phaser, 1);
}

static void *join_and_run(void *unused)
{
    phaser_mpi_party_t *party = join(phaser);
    for (int phase = 0; phase < PHASES; phase++) {
        double data[INLINE + 1] = {1};
        EXPECT_EQ(phaser_mpi_allreduce(party, data, data, 1 + phase % 2 * INLINE, PHASER_DOUBLE,
                                       PHASER_SUM),
                  phase + 1);
        EXPECT_EQ(data[0], ranks);
    }
    EXPECT_EQ(phaser_mpi_signal(party), PHASES);
    phaser_mpi_leave(party);
    EXPECT_EQ(phaser_mpi_join(phaser, &party), PHASER_TERMINATED); /* no rank had a party */
    return unused;
}

START_TEST(a_main_thread_without_a_party_serves_the_others_by_progress)
{
    phaser = create();
    pthread_t thread = start_thread(join_and_run, NULL);
    WAIT_UNTIL(phaser_mpi_progress(phaser) == PHASER_TERMINATED);
    join_thread(thread);
    expect_all_left(phaser, PHASES + 1);
}

static void *wait_in_vain(void *unused)
{
    phaser_mpi_party_t *newcomer = NULL;
    EXPECT_EQ(phaser_mpi_next(worker), PHASER_THREAD_LEVEL);
    EXPECT_EQ(phaser_mpi_wait(worker), PHASER_THREAD_LEVEL);
    EXPECT_EQ(phaser_mpi_join(phaser, &newcomer), PHASER_THREAD_LEVEL);
    EXPECT_EQ(phaser_mpi_wait_for(worker, 0, NULL), PHASER_TIMED_OUT);
    return unused;
}

static void *wait_again(void *unused)
{
    EXPECT_EQ(phaser_mpi_wait(worker), 1);
    phaser_mpi_leave(worker);
    return unused;
}

static void *run_one_phase(void *unused)
{
    EXPECT_EQ(phaser_mpi_next(worker), 1);
    phaser_mpi_leave(worker);
    return unused;
}

/* Rank 0's main thread has no party. The others have signalled, so their workers wait on. */
START_TEST(a_wait_that_the_main_thread_neglects_fails_and_can_be_repeated)
{
    phaser = create();
    worker = join(phaser);
    phaser_mpi_party_t *party = rank == 0 ? NULL : join(phaser);
    pthread_t thread;
    if (party) {
        EXPECT_EQ(phaser_mpi_signal(party), 0);
        thread = start_thread(run_one_phase, NULL);
    } else {
        join_thread(start_thread(wait_in_vain, NULL));
        EXPECT_EQ(spy.collectives, 0);
        EXPECT(phaser_mpi_progress(phaser) >= 0);
        thread = start_thread(wait_again, NULL);
    }
    sum_over_ranks(0); /* so the others stay away for as long */
    WAIT_UNTIL(phaser_mpi_progress(phaser) != 0);
    join_thread(thread);
    if (party)
        phaser_mpi_leave(party);
    expect_all_left(phaser, 1);
}

static void *signal_last(void *unused)
{
    EXPECT_EQ(phaser_mpi_signal(worker), 0);
    return unused;
}

START_TEST(progress_after_the_last_signal_frees_the_main_thread_to_block_in_mpi)
{
    phaser = create();
    phaser_mpi_party_t *party = join(phaser);
    worker = join(phaser);
    EXPECT_EQ(phaser_mpi_signal(party), 0);
    join_thread(start_thread(signal_last, NULL));
    if (rank == 0) {
        phaser_mpi_progress(phaser);
        sum_over_ranks(0);
    }
    EXPECT_EQ(phaser_mpi_wait(party), 1);
    if (rank != 0)
        sum_over_ranks(0);
    join_thread(start_thread(wait_again, NULL));
    phaser_mpi_leave(party);
    expect_all_left(phaser, 1);
}

/* The other ranks come to the second phaser only when the first has completed a phase. */
START_TEST(a_main_thread_that_waits_on_one_phaser_serves_its_others)
{
    phaser = create();
    phaser_mpi_t *second = create();
    phaser_mpi_party_t *party = join(second);
    worker = join(phaser);
    pthread_t thread = {0};
    if (rank == 0)
        thread = start_thread(run_one_phase, NULL);
    else
        run_one_phase(NULL);
    EXPECT_EQ(phaser_mpi_next(party), 1);
    phaser_mpi_leave(party);
    expect_all_left(second, 1);
    if (rank == 0) {
        WAIT_UNTIL(phaser_mpi_progress(phaser) != 0);
        join_thread(thread);
    }
    expect_all_left(phaser, 1);
}

/* Its own phaser has no other rank, so its waits are over before they begin. */
START_TEST(a_main_thread_that_never_has_to_wait_serves_its_others_too)
{
    phaser = create();
    phaser_mpi_t *own;
    EXPECT_EQ(phaser_mpi_create(&own, MPI_COMM_SELF, NULL), 0);
    phaser_mpi_party_t *party = join(own);
    worker = join(phaser);
    pthread_t thread = start_thread(run_one_phase, NULL);
    while (pthread_tryjoin_np(thread, NULL) != 0)
        EXPECT(phaser_mpi_next(party) > 0);
    phaser_mpi_leave(party);
    EXPECT_EQ(phaser_mpi_destroy(own), 0);
    expect_all_left(phaser, 1);
}

static void *terminate(void *unused)
{
    EXPECT_EQ(phaser_mpi_terminate_with(phaser, 7), 0);
    return unused;
}

START_TEST(the_main_thread_delivers_another_threads_termination)
{
    phaser = create();
    phaser_mpi_party_t *party = join(phaser);
    phaser_mpi_party_t *absent = join(phaser);
    pthread_t thread = {0};
    if (rank == 1)
        thread = start_thread(terminate, NULL);
    EXPECT_EQ(phaser_mpi_next(party), PHASER_TERMINATED);
    if (rank == 1)
        join_thread(thread);
    phaser_mpi_leave(party);
    phaser_mpi_leave(absent);
    expect_end(phaser, (phaser_termination_t){PHASER_REASON_REQUESTED, 0, 7}, 1);
}

static void *wait_for_the_end(void *unused)
{
    EXPECT_EQ(phaser_mpi_next(worker), PHASER_TERMINATED);
    return unused;
}

START_TEST(progress_on_one_phaser_hears_that_another_has_terminated)
{
    phaser = create();
    phaser_mpi_t *second = create();
    phaser_mpi_party_t *absent = join(phaser);
    worker = join(phaser);
    pthread_t thread = start_thread(wait_for_the_end, NULL);
    if (rank == 1)
        terminate(NULL);
    WAIT_UNTIL(phaser_mpi_progress(second) >= 0 && pthread_tryjoin_np(thread, NULL) == 0);
    sum_over_ranks(0);
    phaser_mpi_leave(worker);
    phaser_mpi_leave(absent);
    expect_all_left(second, 0);
    expect_end(phaser, (phaser_termination_t){PHASER_REASON_REQUESTED, 0, 7}, 1);
}

void add_funneled_tests(TCase *tests)
{
    tcase_add_test(tests, other_threads_cannot_create_or_destroy);
    tcase_add_loop_test(tests, a_sleeping_main_thread_starts_the_exchange_for_the_last_arrival, 0,
                        2);
    tcase_add_test(tests, a_main_thread_without_a_party_serves_the_others_by_progress);
    tcase_add_test(tests, a_wait_that_the_main_thread_neglects_fails_and_can_be_repeated);
    tcase_add_test(tests, progress_after_the_last_signal_frees_the_main_thread_to_block_in_mpi);
    tcase_add_test(tests, a_main_thread_that_waits_on_one_phaser_serves_its_others);
    tcase_add_test(tests, a_main_thread_that_never_has_to_wait_serves_its_others_too);
    tcase_add_test(tests, progress_on_one_phaser_hears_that_another_has_terminated);
    tcase_add_test(tests, the_main_thread_delivers_another_threads_termination);
}
