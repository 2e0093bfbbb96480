/* Hybrid programs on one rank. Each has the main thread and a worker, with a party for each. */
#include "one_rank.h"
#include "scenario.h"

#include <phaser/mpi.h>

#include <pthread.h>

enum { MAIN, WORKER, COUNT = 64 }; /* too many elements to travel in the bridge's summary */

static volatile int shared;
static phaser_mpi_t *team;
static phaser_mpi_party_t *parties[2];
static double totals[2][COUNT];

static void write_shared(void)
{
    shared = 1;
}

static void read_shared(void)
{
    REQUIRE(shared == 1);
}

static void stall(bool is_stalled)
{
    atomic_store_explicit(&one_rank_is_stalled, is_stalled, memory_order_relaxed);
}

static void contribute(int index)
{
    const double terms[COUNT] = {[COUNT - 1] = 1 + index};
    REQUIRE(phaser_mpi_contribute(parties[index], terms, totals[index], COUNT, PHASER_DOUBLE,
                                  PHASER_SUM) >= 0);
}

static void await_total(int index)
{
    REQUIRE(phaser_mpi_wait(parties[index]) >= 0);
    REQUIRE(totals[index][COUNT - 1] == 3);
}

static pthread_t start_worker(int thread_level, void *(*work)(void *))
{
    one_rank_thread_level = thread_level;
    shared = 0;
    finish_step(0);
    REQUIRE(phaser_mpi_create(&team, MPI_COMM_WORLD, NULL) == 0);
    REQUIRE(phaser_mpi_join(team, &parties[MAIN]) == 0);
    REQUIRE(phaser_mpi_join(team, &parties[WORKER]) == 0);
    pthread_t worker;
    REQUIRE(pthread_create(&worker, NULL, work, NULL) == 0);
    return worker;
}

static void clean_up(pthread_t worker)
{
    pthread_join(worker, NULL);
    phaser_mpi_leave(parties[MAIN]);
    phaser_mpi_leave(parties[WORKER]);
    REQUIRE(phaser_mpi_destroy(team) == 0);
}

static void *contribute_last(void *unused)
{
    await_step(1);
    write_shared();
    contribute(WORKER);
    finish_step(2);
    await_step(3);
    await_total(WORKER);
    return unused;
}

/* The worker copies the rank's array, and starts the exchange if it may. It does not finish it. */
static void hand_over_an_exchange(int thread_level)
{
    pthread_t worker = start_worker(thread_level, contribute_last);
    stall(true);
    contribute(MAIN);
    finish_step(1);
    await_step(2);
    stall(false);
    REQUIRE(phaser_mpi_progress(team) == 1);
    await_total(MAIN);
    read_shared();
    finish_step(3);
    clean_up(worker);
}

static void funneled(void)
{
    hand_over_an_exchange(MPI_THREAD_FUNNELED);
}

static void serialized(void)
{
    hand_over_an_exchange(MPI_THREAD_SERIALIZED);
}

static void multiple(void)
{
    hand_over_an_exchange(MPI_THREAD_MULTIPLE);
}

static void *write_and_terminate(void *unused)
{
    write_shared();
    phaser_mpi_terminate_with(team, 1);
    finish_step(1);
    return unused;
}

static void termination_by_a_worker(void)
{
    pthread_t worker = start_worker(MPI_THREAD_FUNNELED, write_and_terminate);
    await_step(1);
    REQUIRE(phaser_mpi_next(parties[MAIN]) == PHASER_TERMINATED);
    read_shared();
    clean_up(worker);
}

static void *wait_out_of_turn(void *unused)
{
    await_step(1);
    REQUIRE(phaser_mpi_wait(parties[WORKER]) == PHASER_TERMINATED);
    read_shared();
    return unused;
}

static void termination_seen_out_of_turn(void)
{
    pthread_t worker = start_worker(MPI_THREAD_FUNNELED, wait_out_of_turn);
    write_shared();
    phaser_mpi_terminate_with(team, 1);
    REQUIRE(phaser_mpi_progress(team) == PHASER_TERMINATED);
    finish_step(1);
    clean_up(worker);
}

static void *write_and_leave(void *unused)
{
    await_step(1);
    write_shared();
    phaser_mpi_leave(parties[WORKER]);
    finish_step(2);
    return unused;
}

static void departure_after_the_end(void)
{
    pthread_t worker = start_worker(MPI_THREAD_FUNNELED, write_and_leave);
    phaser_mpi_terminate_with(team, 1);
    REQUIRE(phaser_mpi_progress(team) == PHASER_TERMINATED);
    phaser_mpi_leave(parties[MAIN]);
    finish_step(1);
    await_step(2);
    REQUIRE(phaser_mpi_finish(team) == 0);
    read_shared();
    pthread_join(worker, NULL);
    REQUIRE(phaser_mpi_destroy(team) == 0);
}

static void *write_after_signalling(void *unused)
{
    contribute(WORKER);
    write_shared();
    finish_step(1);
    await_step(2);
    await_total(WORKER);
    return unused;
}

static void within_a_phase(void)
{
    pthread_t worker = start_worker(MPI_THREAD_MULTIPLE, write_after_signalling);
    await_step(1);
    contribute(MAIN);
    await_total(MAIN);
    read_shared();
    finish_step(2);
    clean_up(worker);
}

const struct scenario correct_scenarios[] = {
    {"funneled", funneled},
    {"serialized", serialized},
    {"multiple", multiple},
    {"termination_by_a_worker", termination_by_a_worker},
    {"termination_seen_out_of_turn", termination_seen_out_of_turn},
    {"departure_after_the_end", departure_after_the_end},
    {0}};

const struct scenario racy_scenarios[] = {{"within_a_phase", within_a_phase}, {0}};
