/* The watchdog's work and output, when many threads stall at once.
 *
 * Work is counted as the mutexes that the library locks: a report locks a tree whenever it looks at
 * a thread that is blocked there, or at who holds it up. */
#include "scenario.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#ifdef __SANITIZE_THREAD__
enum { THREADS = 60 }; /* they are slow to start there */
#else
enum { THREADS = 400 };
#endif

enum { LOOP = 10 }; /* the threads of the ring that a chain leads into */

/* Blocked beforehand, so that every report sees many threads however slowly the others start. */
enum { CROWD = 65 };

/* Far below what it takes for every report to look at every thread, or to list them. */
enum { MOST_LOCKS_PER_THREAD = 300, MOST_BYTES_PER_THREAD = 2000 };

static atomic_int locks;

/* ThreadSanitizer must see the mutexes itself, so there the count stays at zero. */
#ifndef __SANITIZE_THREAD__
int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static _Atomic(void *) symbol;
    if (!symbol)
        symbol = dlsym(RTLD_NEXT, "pthread_mutex_lock");
    void *address = symbol;
    int (*real)(pthread_mutex_t *);
    memcpy(&real, &address, sizeof real);
    locks++;
    return real(mutex);
}
#endif

/* Thread i owes an arrival to phaser i, and waits on another. A chain ends at one more phaser,
 * whose party never comes. */
enum shape { CHAIN, RING, CHAIN_INTO_RING, PAIRS, ANONYMOUS_BARRIERS, SHAPES };

static struct {
    enum shape shape;
    phaser_t *phasers[THREADS + 1 + CROWD];
    pthread_barrier_t ready;
} stalled;

static int awaited_by(int index)
{
    bool is_last = index == THREADS - 1;
    if (stalled.shape == PAIRS)
        return index ^ 1;
    if (stalled.shape == RING && is_last)
        return 0;
    if (stalled.shape == CHAIN_INTO_RING && is_last)
        return THREADS - LOOP;
    return index + 1;
}

static int threads_in_cycles(void)
{
    if (stalled.shape == RING || stalled.shape == PAIRS)
        return THREADS;
    return stalled.shape == CHAIN_INTO_RING ? LOOP : 0;
}

static void *owe_and_wait(void *own)
{
    int index = (int)((phaser_t **)own - stalled.phasers);
    if (stalled.shape != ANONYMOUS_BARRIERS)
        phaser_next(join_as(stalled.phasers[index], PHASER_SIGNAL_WAIT, "owed"));
    pthread_barrier_wait(&stalled.ready);
    phaser_t *next = stalled.phasers[awaited_by(index)];
    phaser_await(next, phaser_phase(next));
    return NULL;
}

static void gather_crowd(phaser_t **phasers, pthread_t *threads)
{
    for (int i = 0; i < CROWD; i++) {
        phasers[i] = make("crowd", 0, NULL);
        join_as(phasers[i], PHASER_SIGNAL_WAIT, "never");
        threads[i] = start_thread(await_phase_0, phasers[i]);
    }
    WAIT_UNTIL(printed(REPORT) == CROWD);
}

static void stall_them_all(void)
{
    static pthread_t threads[THREADS + CROWD];
    gather_crowd(&stalled.phasers[THREADS + 1], &threads[THREADS]);
    pthread_barrier_init(&stalled.ready, NULL, THREADS + 1);
    for (int i = 0; i <= THREADS; i++)
        stalled.phasers[i] = make(NULL, stalled.shape == ANONYMOUS_BARRIERS || i == THREADS, NULL);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(owe_and_wait, &stalled.phasers[i]);
    pthread_barrier_wait(&stalled.ready);
    locks = 0;
    int awaited = stalled.shape == CHAIN_INTO_RING ? THREADS - 1 : THREADS;
    WAIT_UNTIL(printed(REPORT) == CROWD + awaited && printed(" needs ") >= threads_in_cycles());
    notes[0] = locks;
    for (int i = 0; i <= THREADS + CROWD; i++)
        phaser_terminate(stalled.phasers[i]);
    for (int i = 0; i < THREADS + CROWD; i++)
        join_thread(threads[i]);
    for (int i = 0; i <= THREADS + CROWD; i++)
        phaser_destroy(stalled.phasers[i]);
}

START_TEST(work_and_output_for_each_thread_do_not_grow_and_each_cycle_is_named_once)
{
    stalled.shape = (enum shape)_i;
    const char *output = run_scenario("PHASER_WATCHDOG", "20ms", stall_them_all);
    ck_assert_int_lt(notes[0] / THREADS, MOST_LOCKS_PER_THREAD);
    ck_assert_uint_lt(strlen(output) / THREADS, MOST_BYTES_PER_THREAD);
    ASSERT_OCCURS(output, threads_in_cycles(), " needs ");
    ASSERT_OCCURS(output, stalled.shape == PAIRS ? THREADS / 2 : threads_in_cycles() > 0,
                  "\n  deadlock:\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(
        tests, work_and_output_for_each_thread_do_not_grow_and_each_cycle_is_named_once, 0, SHAPES);
}
