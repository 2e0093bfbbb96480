/* The job's report of a stalled phase, and call sites. There are four ranks, two on each host, and
 * only the last has PHASER_WATCHDOG set. */
#include "ranks.h"

#include <phaser/wrap.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { REPORTS, CALLS }; /* counters */

static char report[1024];

/* Takes the place of the library's. */
int phaser_report(const char *before, const char *name, const char *after)
{
    (void)snprintf(report, sizeof report, "%s%s%s", before, name ? name : "", after);
    counters[REPORTS]++;
    return 0;
}

static void note_call(void)
{
    counters[CALLS]++;
}

/* Outside MPI and the library, and without taking a CPU from those who have to answer. */
static void stay_away_until(int counter)
{
    while (counters[counter] == 0)
        nanosleep(&(struct timespec){.tv_nsec = 1000L * 1000}, NULL);
}

static void expect_one_report(const char *start, const char *end)
{
    EXPECT_EQ(sum_over_ranks(report[0] != '\0'), 1);
    EXPECT_EQ(counters[REPORTS], 1);
    const char *found = strstr(report, " s in ");
    if (report[0] &&
        (strncmp(report, start, strlen(start)) != 0 || !found || strcmp(found, end) != 0)) {
        (void)fprintf(stderr, "%s\n", report);
        EXPECT(false);
    }
    report[0] = '\0';
    expect_no_message_left();
    EXPECT_EQ(spy.communicators, 0);
}

static const struct {
    int absent; /* a bit for each rank */
    const char *text;
} stalls[] = {
    {8, " s in phase 1 for 1 of 4 ranks\n  late or stuck: rank 3 on node1"},
    {1, " s in phase 1 for 1 of 4 ranks\n  late or stuck: rank 0 on node0"},
    {11, " s in phase 1 for 3 of 4 ranks\n  late or stuck: ranks 0-1 on node0\n  late or stuck: "
         "rank 3 on node1"},
};

START_TEST(one_waiting_rank_names_the_absent_ones_and_the_job_carries_on)
{
    phaser_mpi_t *p = NULL;
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_WORLD, &(phaser_options_t){.name = "step"}), 0);
    phaser_mpi_party_t *party = join(p);
    EXPECT_EQ(phaser_mpi_next(party), 1);
    sum_over_ranks(0);
    if (stalls[_i].absent >> rank & 1)
        stay_away_until(REPORTS);
    for (int phase = 1; phase < 3; phase++) {
        int32_t data[100] = {1};
        EXPECT_EQ(phaser_mpi_allreduce(party, data, data, 100, PHASER_INT32, PHASER_SUM),
                  phase + 1);
        EXPECT_EQ(data[0], ranks);
    }
    phaser_mpi_leave(party);
    expect_all_left(p, 3);
    expect_one_report("watchdog: MPI phaser step has waited ", stalls[_i].text);
}

/* Its ranks are the job's 3, 2, 1 and 0. */
START_TEST(ranks_that_finish_report_one_that_does_not_by_its_rank_in_the_job)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    phaser_mpi_t *p = NULL;
    EXPECT_EQ(phaser_mpi_create(&p, reversed, NULL), 0);
    PMPI_Comm_free(&reversed);
    if (rank == 1)
        stay_away_until(REPORTS);
    expect_all_left(p, 0);
    expect_one_report("watchdog: an unnamed MPI phaser has waited ",
                      " s in phase 0 for 1 of 4 ranks\n  late or stuck: rank 1 on node0");
}

START_TEST(ranks_that_destroy_report_one_that_does_not)
{
    phaser_mpi_t *p = create();
    EXPECT_EQ(phaser_mpi_finish(p), 0);
    sum_over_ranks(0);
    if (rank == 2)
        stay_away_until(REPORTS);
    EXPECT_EQ(phaser_mpi_destroy(p), 0);
    expect_one_report(
        "watchdog: an unnamed MPI phaser has waited ",
        " s in phaser_mpi_destroy() for 1 of 4 ranks\n  late or stuck: rank 2 on node1");
}

START_TEST(a_rank_that_comes_during_the_roll_call_leaves_no_message)
{
    phaser_mpi_t *p = create();
    if (_i)
        EXPECT_EQ(phaser_mpi_finish(p), 0);
    spy.on_synchronous_send = note_call;
    sum_over_ranks(0);
    if (rank == 0)
        stay_away_until(CALLS);
    EXPECT_EQ(phaser_mpi_destroy(p), 0);
    expect_no_message_left();
    report[0] = '\0';
}

START_TEST(a_rank_where_mpi_fails_does_not_hold_up_destruction)
{
    phaser_mpi_t *p = create();
    EXPECT_EQ(phaser_mpi_finish(p), 0);
    spy.fail_barriers = rank == 1 ? MPI_ERR_INTERN : 0;
    EXPECT_EQ(phaser_mpi_destroy(p), 0);
    EXPECT_EQ(counters[REPORTS], 0);
}

START_TEST(an_undiagnosed_phaser_has_no_watchdog)
{
    phaser_mpi_t *p = NULL;
    EXPECT_EQ(phaser_mpi_create(&p, MPI_COMM_WORLD, &(phaser_options_t){.undiagnosed = true}), 0);
    expect_all_left(p, 0);
    EXPECT_EQ(spy.barriers, 0);
}

static int sites_passed;
static const void *outer_site;

/* Takes the place of the library's. It acts as if an outer wrapper had come first, if one is set.
 */
const void *phaser_set_call_site(const void *return_address)
{
    Dl_info site = {0};
    Dl_info program = {0};
    EXPECT(dladdr(return_address, &site) && dladdr(&sites_passed, &program));
    EXPECT(site.dli_fbase == program.dli_fbase);
    if (outer_site && sites_passed > 0)
        EXPECT(return_address == outer_site);
    sites_passed++;
    return outer_site ? outer_site : return_address;
}

static void expect_sites(int result, int least)
{
    EXPECT(result >= 0);
    EXPECT(rank == ranks - 1 ? sites_passed >= least : sites_passed == 0);
    sites_passed = 0;
}

START_TEST(each_arrival_and_wait_has_the_users_site_if_diagnosis_is_on)
{
    phaser_mpi_t *p = create();
    phaser_mpi_party_t *party = join(p);
    double x = 1;
    sites_passed = 0;
    outer_site = _i ? report : NULL;
    expect_sites(phaser_mpi_next(party), 2);
    expect_sites(phaser_mpi_allreduce(party, &x, &x, 1, PHASER_DOUBLE, PHASER_SUM), 2);
    expect_sites(phaser_mpi_signal(party), 1);
    expect_sites(phaser_mpi_wait(party), 1);
    expect_sites(phaser_mpi_contribute(party, &x, &x, 1, PHASER_DOUBLE, PHASER_SUM), 1);
    expect_sites(phaser_mpi_wait_for(party, INT64_MAX, NULL), 1);
    expect_sites(phaser_mpi_abstain(party), 1);
    expect_sites(phaser_mpi_wait_until(party, NULL, NULL), 1);
    expect_sites(phaser_mpi_leave(party), 1);
    outer_site = NULL;
    expect_all_left(p, 5);
}

START_TEST(a_watched_phaser_of_one_rank_frees_its_communicator)
{
    phaser_mpi_t *own;
    int before = spy.communicators;
    EXPECT_EQ(phaser_mpi_create(&own, MPI_COMM_SELF, NULL), 0);
    EXPECT_EQ(phaser_mpi_destroy(own), 0);
    EXPECT_EQ(spy.communicators, before);
}

void add_diagnosis_tests(TCase *tests)
{
    tcase_add_test(tests, a_watched_phaser_of_one_rank_frees_its_communicator);
    tcase_add_loop_test(tests, one_waiting_rank_names_the_absent_ones_and_the_job_carries_on, 0, 3);
    tcase_add_test(tests, ranks_that_finish_report_one_that_does_not_by_its_rank_in_the_job);
    tcase_add_test(tests, ranks_that_destroy_report_one_that_does_not);
    tcase_add_loop_test(tests, a_rank_that_comes_during_the_roll_call_leaves_no_message, 0, 2);
    tcase_add_test(tests, an_undiagnosed_phaser_has_no_watchdog);
    tcase_add_loop_test(tests, each_arrival_and_wait_has_the_users_site_if_diagnosis_is_on, 0, 2);
    tcase_add_test(tests, a_rank_where_mpi_fails_does_not_hold_up_destruction);
}
