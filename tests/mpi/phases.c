/* Phases across ranks, and parties that come and go. */
#include "ranks.h"

enum { PHASES = 100, MILLISECOND = 1000 * 1000 };

static void count_arrivals(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    (void)p, (void)id;
    for (int phase = 0; phase < PHASES; phase++) {
        counters[phase % 2]++;
        EXPECT_EQ(phaser_mpi_next(party), phase + 1);
        EXPECT_EQ(counters[phase % 2], (phase / 2 + 1) * ranks * THREADS);
    }
}

START_TEST(a_phase_spans_all_threads_with_one_collective_call)
{
    phaser_mpi_t *p = create();
    run_parties(p, count_arrivals);
    expect_all_left(p, PHASES);
    EXPECT_EQ(spy.collectives, PHASES + 1);
}

/* Party `id` takes part in phases 0 to `id`. Odd ones leave without waiting for their last. */
static void leave_in_turn(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    (void)p;
    for (int phase = 0; phase <= id; phase++) {
        int64_t present = 1;
        EXPECT_EQ(phaser_mpi_contribute(party, &present, &present, 1, PHASER_INT64, PHASER_SUM),
                  phase);
        if (phase == id && id % 2)
            return;
        EXPECT_EQ(phaser_mpi_wait(party), phase + 1);
        EXPECT_EQ(present, ranks * THREADS - phase);
    }
}

START_TEST(ranks_whose_parties_have_left_hold_up_nobody)
{
    phaser_mpi_t *p = create();
    run_parties(p, leave_in_turn);
    expect_all_left(p, ranks * THREADS);
}

/* In each phase the party is there for, a visitor joins, contributes, and leaves early or late. */
static void bring_visitors(phaser_mpi_t *p, phaser_mpi_party_t *party, int id)
{
    for (int phase = 0; phase < PHASES; phase++) {
        int32_t count = 1;
        phaser_mpi_party_t *visitor = NULL;
        EXPECT_EQ(phaser_mpi_join(p, &visitor), phase);
        EXPECT_EQ(phaser_mpi_contribute(visitor, &count, NULL, 1, PHASER_INT32, PHASER_SUM), phase);
        bool early = (id + phase) % 2;
        if (early)
            phaser_mpi_leave(visitor);
        EXPECT_EQ(phaser_mpi_allreduce(party, &count, &count, 1, PHASER_INT32, PHASER_SUM),
                  phase + 1);
        EXPECT_EQ(count, 2 * ranks * THREADS);
        if (!early)
            phaser_mpi_leave(visitor);
    }
}

START_TEST(parties_join_and_leave_in_every_phase)
{
    phaser_mpi_t *p = create();
    run_parties(p, bring_visitors);
    expect_all_left(p, PHASES);
}

START_TEST(a_join_during_the_exchange_waits_and_joins_a_later_phase)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    if (rank == 0) {
        EXPECT_EQ(phaser_mpi_signal(party), 0);
        phaser_mpi_leave(party); /* which closes phase 1 here while phase 0 is under way */
        counters[0] = 1;
        EXPECT_EQ(phaser_mpi_join(p, &party), 2);
        EXPECT_EQ(phaser_mpi_progress(p), 2);
    } else {
        WAIT_UNTIL(counters[0]);
        EXPECT_EQ(phaser_mpi_next(party), 1);
        EXPECT_EQ(phaser_mpi_next(party), 2);
    }
    int32_t count = 1;
    EXPECT_EQ(phaser_mpi_allreduce(party, &count, &count, 1, PHASER_INT32, PHASER_SUM), 3);
    EXPECT_EQ(count, ranks);
    phaser_mpi_leave(party);
    expect_all_left(p, 3);
}

START_TEST(the_last_signal_starts_the_exchange_and_progress_completes_it)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *first = join(p);
    phaser_mpi_party_t *second = join(p);
    EXPECT_EQ(phaser_mpi_signal(first), 0);
    EXPECT_EQ(spy.collectives, 0);
    EXPECT_EQ(phaser_mpi_signal(second), 0);
    EXPECT_EQ(spy.collectives, 1);
    WAIT_UNTIL(phaser_mpi_progress(p) == 1);
    EXPECT_EQ(phaser_mpi_wait_for(first, 0, NULL), 1);
    EXPECT_EQ(phaser_mpi_wait_for(second, 0, NULL), 1);
    phaser_mpi_leave(first);
    phaser_mpi_leave(second);
    expect_all_left(p, 1);
}

static phaser_mpi_party_t *late_party;

static void *signal_late(void *unused)
{
    EXPECT_EQ(phaser_mpi_signal(late_party), 0);
    return unused;
}

static void signal_on_another_thread(void)
{
    join_thread(start_thread(signal_late, NULL));
    EXPECT_EQ(spy.collectives, 0);
}

START_TEST(a_thread_that_is_inside_mpi_starts_the_exchange_for_the_last_signal)
{
    phaser_mpi_t *p = create();
    late_party = join(p);
    spy.on_test = signal_on_another_thread;
    phaser_mpi_progress(p);
    EXPECT_EQ(spy.collectives, 1);
    EXPECT_EQ(phaser_mpi_wait(late_party), 1);
    phaser_mpi_leave(late_party);
    expect_all_left(p, 1);
}

static void give_up_in_every_way(phaser_mpi_party_t *party)
{
    EXPECT_EQ(phaser_mpi_wait_for(party, 0, NULL), PHASER_TIMED_OUT);
    EXPECT_EQ(phaser_mpi_wait_for(party, MILLISECOND, NULL), PHASER_TIMED_OUT);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    EXPECT_EQ(phaser_mpi_wait_until(party, &now, NULL), PHASER_TIMED_OUT);
    phaser_cancel_t *cancel;
    EXPECT_EQ(phaser_cancel_create(&cancel), 0);
    phaser_cancel_request(cancel);
    EXPECT_EQ(phaser_mpi_wait_until(party, NULL, cancel), PHASER_CANCELLED);
    phaser_cancel_destroy(cancel);
}

START_TEST(a_wait_for_a_late_rank_gives_up_and_can_be_repeated)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    if (rank == 0)
        WAIT_UNTIL(counters[0] == ranks - 1);
    int32_t count = 1;
    EXPECT_EQ(phaser_mpi_contribute(party, &count, &count, 1, PHASER_INT32, PHASER_SUM), 0);
    if (rank != 0) {
        give_up_in_every_way(party);
        counters[0]++;
    }
    int result;
    WAIT_UNTIL((result = phaser_mpi_wait_for(party, 0, NULL)) != PHASER_TIMED_OUT);
    EXPECT_EQ(result, 1);
    EXPECT_EQ(count, ranks);
    phaser_mpi_leave(party);
    expect_all_left(p, 1);
}

START_TEST(a_serialized_program_has_mpi_to_itself_until_its_last_signal)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *waiting = join(p);
    phaser_mpi_party_t *working = join(p);
    EXPECT_EQ(phaser_mpi_signal(waiting), 0);
    EXPECT_EQ(phaser_mpi_wait_for(waiting, MILLISECOND, NULL), PHASER_TIMED_OUT);
    EXPECT_EQ(spy.calls > 0, level != MPI_THREAD_SERIALIZED);
    phaser_mpi_leave(working);
    EXPECT_EQ(phaser_mpi_wait(waiting), 1);
    phaser_mpi_leave(waiting);
    expect_all_left(p, 1);
}

static bool report_waiting(void *flag)
{
    *(_Atomic int *)flag = 1;
    return false;
}

START_TEST(waiters_run_the_users_progress_hook)
{
    phaser_mpi_t *p = NULL;
    phaser_options_t options = {.progress = report_waiting, .context = (void *)&counters[0]};
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_WORLD, &options), 0);
    phaser_mpi_party_t *party = join(p);
    if (rank == 0)
        WAIT_UNTIL(counters[0]);
    EXPECT_EQ(phaser_mpi_next(party), 1);
    phaser_mpi_leave(party);
    expect_all_left(p, 1);
}

void add_phase_tests(TCase *tests)
{
    tcase_add_test(tests, a_phase_spans_all_threads_with_one_collective_call);
    tcase_add_test(tests, ranks_whose_parties_have_left_hold_up_nobody);
    tcase_add_test(tests, parties_join_and_leave_in_every_phase);
    tcase_add_test(tests, a_join_during_the_exchange_waits_and_joins_a_later_phase);
    tcase_add_test(tests, the_last_signal_starts_the_exchange_and_progress_completes_it);
    tcase_add_test(tests, a_thread_that_is_inside_mpi_starts_the_exchange_for_the_last_signal);
    tcase_add_test(tests, a_wait_for_a_late_rank_gives_up_and_can_be_repeated);
    tcase_add_test(tests, a_serialized_program_has_mpi_to_itself_until_its_last_signal);
    tcase_add_test(tests, waiters_run_the_users_progress_hook);
}
