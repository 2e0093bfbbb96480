/* What the MPI tests share. Every rank runs every test, in one process, in the same order. */
#ifndef TESTS_MPI_RANKS_H
#define TESTS_MPI_RANKS_H

#include "support/test.h"

#include <phaser/mpi.h>

#include <stdatomic.h>

enum { THREADS = 3 };                        /* in a rank's team */
enum { INLINE = 4, CHUNK = 256 * 1024 / 8 }; /* 8-byte elements in a summary, and in a message */

extern int rank;
extern int ranks;
extern int level; /* of threading, that MPI provides */
extern pthread_t main_thread;

/* Check's assertions would leave the other ranks waiting. This one ends the job, from any thread.
 */
#define EXPECT_EQ(actual, expected)                                                                \
    expect_equal((long long)(actual), (long long)(expected), #actual, __func__, __LINE__)
#define EXPECT(condition) EXPECT_EQ(!!(condition), true)
void expect_equal(long long actual, long long expected, const char *text, const char *function,
                  int line);

phaser_mpi_t *create(void); /* on all ranks */
phaser_mpi_party_t *join(phaser_mpi_t *p);

/* Joins THREADS parties, runs `body` on a thread for each, and has each leave afterwards. `id` is
 * unique among all ranks' parties. At MPI_THREAD_FUNNELED the first is the main thread's, which
 * then serves the others. */
void run_parties(phaser_mpi_t *p, void (*body)(phaser_mpi_t *p, phaser_mpi_party_t *party, int id));

/* Finishes, checks how the phaser ended, and destroys it. */
void expect_end(phaser_mpi_t *p, phaser_termination_t expected, int expected_rank);
void expect_all_left(phaser_mpi_t *p, int phase);

/* These wait inside MPI, as a blocking call does, but give the CPU away. */
void wait_in_mpi(MPI_Request *request);
int sum_over_ranks(int value);
void expect_no_message_left(void);

/* Counters that all ranks share outside MPI, zeroed before each test. */
enum { COUNTERS = 4 };
extern _Atomic int *counters;

/* The bridge's MPI calls, seen through the profiling interface. */
struct spy {
    _Atomic int collectives;     /* started */
    _Atomic int calls;           /* those, and tests of requests */
    _Atomic int overlaps;        /* calls made while another thread was in one */
    _Atomic int off_main_thread; /* calls of any kind */
    _Atomic int barriers;
    _Atomic int fail_starts;       /* an error for collective calls to return, unless 0 */
    _Atomic int fail_tests;        /* the same for tests of requests */
    _Atomic int fail_sends;        /* the same for synchronous sends */
    _Atomic int fail_barriers;     /* the same for barriers */
    _Atomic bool swaps_byte_order; /* creation sees the other one on this rank */
    _Atomic bool yields;           /* inside each call, which invites an overlap */
    _Atomic int communicators;     /* duplicated, less those freed */
    _Atomic int sends;
    _Atomic int receives;          /* less those cancelled */
    void (*_Atomic on_test)(void); /* runs inside the next test of requests */
    void (*_Atomic on_synchronous_send)(void);
};
extern struct spy spy;

void add_lifetime_tests(TCase *tests);
void add_funneled_tests(TCase *tests);
void add_diagnosis_tests(TCase *tests);
void add_phase_tests(TCase *tests);
void add_reduction_tests(TCase *tests);
void add_array_tests(TCase *tests);
void add_resource_tests(TCase *tests);
void add_termination_tests(TCase *tests);
void add_failure_tests(TCase *tests);

#endif
