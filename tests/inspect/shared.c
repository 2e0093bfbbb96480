/* Diagnosis of a phaser that two processes share. */
#include "scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char name[64];

static phaser_party_t *attach_as(const char *party_name, phaser_t **p)
{
    ck_assert_int_ge(phaser_open(p, name, 0, NULL), 0);
    return join_as(*p, PHASER_SIGNAL_WAIT, party_name);
}

/* Is first at phase 0, and last at phase 1 once the test allows it. */
static void be_remote(void)
{
    phaser_t *p;
    unsetenv("PHASER_WATCHDOG");
    WAIT_UNTIL(notes[1] == 1);
    phaser_party_t *party = attach_as("remote", &p);
    phaser_next(party);
    WAIT_UNTIL(notes[1] == 2);
    phaser_next(party);
    phaser_leave(party);
    phaser_destroy(p);
    exit(EXIT_SUCCESS);
}

static void wait_for_remote(void)
{
    (void)snprintf(name, sizeof name, "phaser-inspect-test-%d", getpid());
    pid_t remote = fork();
    if (remote == 0)
        be_remote();
    notes[0] = remote;
    phaser_t *p;
    phaser_party_t *party = attach_as("local", &p);
    notes[1] = 1;
    WAIT_UNTIL(phaser_arrived_parties(p) == 1);
    phaser_unlink(name);
    phaser_next(party);
    phaser_signal(party);
    while (getenv("PHASER_WATCHDOG") && !printed(REPORT))
        phaser_wait_for(party, 10 * MILLISECOND, NULL);
    notes[1] = 2;
    phaser_wait(party);
    phaser_leave(party);
    phaser_destroy(p);
    int status = -1;
    waitpid(remote, &status, 0);
    ck_assert_int_eq(status, 0);
}

START_TEST(the_watchdog_names_a_party_of_another_process)
{
    const char *output = watch(wait_for_remote);
    ASSERT_OCCURS(output, 1, "\"remote\", thread %d of process %d, last phase 0\n", notes[0],
                  notes[0]);
}
END_TEST

START_TEST(each_process_blames_its_party_only_for_the_phases_that_it_completed)
{
    const char *output = run_scenario("PHASER_STATS", "1", wait_for_remote);
    ASSERT_OCCURS(output, 1, " 1        0 ns  \"local\"");
    ASSERT_OCCURS(output, 1, " 1        0 ns  \"remote\"");
}
END_TEST

static void *open_as_rank(void *rank)
{
    phaser_t *p;
    phaser_party_t *party;
    ck_assert_int_eq(phaser_open_team(&p, &party, name, *(int *)rank, 2, NULL, NULL, NULL), 0);
    return p;
}

static void keep_a_team_waiting(void)
{
    (void)snprintf(name, sizeof name, "phaser-inspect-test-%d", getpid());
    pthread_t thread = start_thread(open_as_rank, &(int){0});
    WAIT_UNTIL(printed(REPORT));
    phaser_t *late = open_as_rank(&(int){1});
    phaser_destroy(join_thread(thread));
    phaser_destroy(late);
}

START_TEST(a_rank_that_has_not_come_is_said_to_be_so)
{
    const char *output = watch(keep_a_team_waiting);
    ASSERT_OCCURS(output, 1, "not arrived: \"rank 1\", which has not opened the team yet\n");
    ASSERT_OCCURS(output, 0, "thread 0");
    ASSERT_OCCURS(output, 0, "deadlock");
}
END_TEST

static void release_and_reuse_slots(void)
{
    phaser_t *p;
    (void)snprintf(name, sizeof name, "phaser-inspect-test-%d", getpid());
    attach_as("stays", &p);
    phaser_unlink(name);
    phaser_leave(join_as(p, PHASER_SIGNAL_WAIT, "gone"));
    (void)fprintf(stderr, "%s\n", description_of(p));
    phaser_party_t *party;
    phaser_join(p, PHASER_SIGNAL_WAIT, &party);
    stall(p);
    phaser_destroy(p);
}

START_TEST(a_released_slot_is_not_listed_and_does_not_pass_on_its_name)
{
    const char *output = watch(release_and_reuse_slots);
    ASSERT_OCCURS(output, 2, "not arrived: \"stays\"");
    ASSERT_OCCURS(output, 1, "not arrived: unnamed party");
    ASSERT_OCCURS(output, 3, "not arrived");
}
END_TEST

/* A peer that does nothing but rename its handle holds the segment's lock much of the time. */
static void report_on_a_stopped_peer(void)
{
    enum { STOPS = 40 };
    phaser_t *p;
    (void)snprintf(name, sizeof name, "phaser-inspect-test-%d", getpid());
    ck_assert_int_ge(phaser_open(&p, name, 1, NULL), 0);
    phaser_unlink(name);
    pid_t peer = fork();
    if (peer == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (phaser_party_t *party = join_as(p, PHASER_WAIT_ONLY, "peer");; notes[0]++)
            phaser_party_set_name(party, "peer");
    }
    for (int stop = 0; stop < STOPS; stop++) {
        int renamed = notes[0];
        WAIT_UNTIL(notes[0] != renamed);
        kill(peer, SIGSTOP);
        waitpid(peer, NULL, WUNTRACED);
        notes[1]++;
        stall(p);
        kill(peer, SIGCONT);
        phaser_arrive(p);
    }
    kill(peer, SIGKILL);
    waitpid(peer, NULL, 0);
    phaser_destroy(p);
}

START_TEST(a_stopped_peer_holds_up_no_report)
{
    const char *output = run_scenario("PHASER_WATCHDOG", "1ms", report_on_a_stopped_peer);
    ASSERT_OCCURS(output, notes[1], REPORT);
    ck_assert_int_gt(notes[1], 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_rank_that_has_not_come_is_said_to_be_so);
    tcase_add_test(tests, a_released_slot_is_not_listed_and_does_not_pass_on_its_name);
    tcase_add_test(tests, a_stopped_peer_holds_up_no_report);
    tcase_add_test(tests, the_watchdog_names_a_party_of_another_process);
    tcase_add_test(tests, each_process_blames_its_party_only_for_the_phases_that_it_completed);
}
