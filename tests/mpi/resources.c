/* Little memory and little stack. The sanitizers need malloc() and more stack for themselves. */
#include "ranks.h"

#include <limits.h>
#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

#ifdef SANITIZED
void add_resource_tests(TCase *tests)
{
    (void)tests;
}
#else

enum { COUNT = 12345 }; /* MPI has no reason to allocate just this many doubles */

static _Atomic int countdown; /* of allocations of that size; the one that brings it to 0 fails */

void *__libc_malloc(size_t size); /* NOLINT(bugprone-reserved-identifier): glibc's name */

void *malloc(size_t size)
{
    bool fails = size == COUNT * sizeof(double) && countdown > 0 && --countdown == 0;
    return fails ? NULL : __libc_malloc(size);
}

static double data[COUNT];

/* Each of the last rank's allocations fails in turn, until a reduction needs no more. */
START_TEST(a_rank_without_room_fails_the_reduction_for_all)
{
    int failures = 0;
    for (bool failed = true; failed; failures += failed) {
        phaser_mpi_t *p = create();
        phaser_mpi_party_t *party = join(p);
        phaser_mpi_party_t *abstainer = join(p);
        data[COUNT - 1] = 1;
        countdown = rank == ranks - 1 ? failures + 1 : 0;
        EXPECT_EQ(phaser_mpi_abstain(abstainer), 0);
        EXPECT_EQ(phaser_mpi_contribute(party, data, data, COUNT, PHASER_DOUBLE, PHASER_SUM), 0);
        int result = phaser_mpi_wait(party);
        failed = sum_over_ranks(countdown) == 0;
        countdown = 0;
        EXPECT_EQ(result, failed ? PHASER_NO_MEMORY : 1);
        EXPECT_EQ(phaser_mpi_wait(abstainer), result);
        EXPECT_EQ(data[COUNT - 1], failed ? 1 : ranks);
        phaser_mpi_leave(abstainer);

        data[COUNT - 1] = 1;
        EXPECT_EQ(phaser_mpi_allreduce(party, data, data, COUNT, PHASER_DOUBLE, PHASER_SUM), 2);
        EXPECT_EQ(data[COUNT - 1], ranks);
        phaser_mpi_leave(party);
        expect_all_left(p, 2);
    }
    EXPECT(failures >= 2);
    expect_no_message_left();
}

static void *use_every_route(void *p)
{
    phaser_mpi_party_t *party = join(p);
    data[0] = 1;
    EXPECT_EQ(phaser_mpi_allreduce(party, data, data, 1, PHASER_DOUBLE, PHASER_SUM), 1);
    EXPECT_EQ(phaser_mpi_allreduce(party, data, data, COUNT, PHASER_DOUBLE, PHASER_SUM), 2);
    EXPECT_EQ(phaser_mpi_contribute(party, data, data, COUNT, PHASER_DOUBLE, PHASER_SUM), 2);
    EXPECT_EQ(phaser_mpi_wait(party), 3);
    EXPECT_EQ(data[0], ranks * ranks * ranks);
    phaser_mpi_leave(party);
    expect_all_left(p, 3);
    return NULL;
}

/* Creation is left out, because MPI_Comm_dup() takes what stack it likes. */
START_TEST(a_thread_with_the_smallest_stack_can_reduce)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    EXPECT_EQ(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN), 0);
    pthread_t thread;
    EXPECT_EQ(pthread_create(&thread, &attributes, use_every_route, create()), 0);
    join_thread(thread);
    pthread_attr_destroy(&attributes);
}

void add_resource_tests(TCase *tests)
{
    tcase_add_test(tests, a_rank_without_room_fails_the_reduction_for_all);
    if (level >= MPI_THREAD_SERIALIZED)
        tcase_add_test(tests, a_thread_with_the_smallest_stack_can_reduce);
}
#endif
