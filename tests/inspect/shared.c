/* Diagnosis of a phaser that two processes share. */
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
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

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_watchdog_names_a_party_of_another_process);
    tcase_add_test(tests, each_process_blames_its_party_only_for_the_phases_that_it_completed);
}
