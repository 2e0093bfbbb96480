/* The file that PHASER_STATS_DIR keeps. The tests of phaser-report parse it. */
#include "scenario.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char parent[32];
static char folder[64];

static void name_folder(void)
{
    (void)snprintf(parent, sizeof parent, "/tmp/phaser-stats-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(parent));
    (void)snprintf(folder, sizeof folder, "%s/Job 7", parent);
}

static void remove_folder(void)
{
    glob_t found;
    glob(formatted("%s/*", folder), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
    rmdir(folder);
    rmdir(parent);
}

/* Empty if there is none. Valid until the next call. */
static const char *file_of(int process)
{
    static char text[1 << 16];
    char host[256];
    gethostname(host, sizeof host);
    FILE *file = fopen(formatted("%s/phaser-%s-%d.json", folder, host, process), "re");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file)
        (void)fclose(file);
    return text;
}

static void run_and_exit(void)
{
    notes[0] = getpid();
    setenv("SLURM_PROCID", "12", 1);
    phaser_t *p = make("a \"b\"\\\n\xff\xe2\x80\xa8\xc3\xa9", 0, NULL);
    ck_assert_int_eq(chdir("/"), 0);
    phaser_party_t *late = join_as(p, PHASER_SIGNAL_WAIT, "late");
    for (uintptr_t site = 1; site <= 40; site++) {
        call_from(site);
        phaser_await_for(p, 0, site == 40 ? 20 * MILLISECOND : 1, NULL);
    }
    phaser_next(late);
    phaser_destroy(p);
    for (int i = 0; i < 40; i++) {
        p = make(NULL, 1, NULL);
        phaser_arrive(p);
        phaser_destroy(p);
    }
}

START_TEST(a_process_that_exits_leaves_its_final_figures_and_prints_nothing)
{
    ck_assert_int_eq(chdir(parent), 0);
    ck_assert_str_eq(run_scenario("PHASER_STATS_DIR", " Job 7 ", run_and_exit), "");
    const char *json = file_of(notes[0]);
    ASSERT_OCCURS(json, 1, "{\"format\": \"libphaser statistics\", \"version\": 1, ");
    ASSERT_OCCURS(json, 1, "\"process\": %d, \"rank\": 12, ", notes[0]);
    ASSERT_OCCURS(json, 1, "\"final\": true");
    ASSERT_OCCURS(json, 1,
                  "{\"name\": \"a \\\"b\\\"\\\\\\u000a\\ufffd\\u2028\xc3\xa9\", \"count\": 1, "
                  "\"phases\": 1,");
    ASSERT_OCCURS(json, 1, "\"offset\": 40, \"waits\": 1, ");
    ASSERT_OCCURS(json, 1, "\"offset\": 0, \"waits\": 8, ");
    ASSERT_OCCURS(json, 2, "{\"name\": \"late\", \"kind\": \"handle\"");
    ASSERT_OCCURS(json, 1, "\"rest\": true");
}
END_TEST

/* Runs `hang` in a child, until its file shows a wait at site 777. */
static void kill_once_hung(void (*hang)(void))
{
    pid_t child = fork();
    if (child == 0)
        hang();
    notes[0] = child;
    WAIT_UNTIL(strstr(file_of(child), "\"offset\": 777,"));
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void hang_after_five_phases(void)
{
    phaser_t *p = make("hung", 1, NULL);
    phaser_await_for(p, 0, 1, NULL); /* which writes the first file */
    for (int i = 0; i < 5; i++)
        phaser_arrive(p);
    call_from(777);
    phaser_await(p, 5);
}

static void hang_and_be_killed(void)
{
    kill_once_hung(hang_after_five_phases);
}

START_TEST(a_process_that_hangs_and_is_killed_leaves_all_that_it_did)
{
    run_scenario("PHASER_STATS_DIR", folder, hang_and_be_killed);
    const char *json = file_of(notes[0]);
    ASSERT_OCCURS(json, 1, "\"final\": false");
    ASSERT_OCCURS(json, 1, "\"phases\": 5");
    ASSERT_OCCURS(json, 1, "\"offset\": 777, \"waits\": 0");
}
END_TEST

static bool is_shared, lacks_local;

/* Another process is absent, and perhaps a party of this one too. */
static void hang_for_another_process(void)
{
    phaser_t *p;
    if (is_shared) {
        const char *name = formatted("phaser-stats-test-%d", getpid());
        phaser_open(&p, name, 1, NULL);
        phaser_unlink(name);
    } else {
        p = make("hung", 0, NULL);
        phaser_party_set_remote(join_as(p, PHASER_SIGNAL_ONLY, "other ranks"));
    }
    if (lacks_local)
        join_as(p, PHASER_SIGNAL_WAIT, "absent");
    phaser_party_t *party = join_as(p, PHASER_SIGNAL_WAIT, "present");
    call_from(777);
    phaser_next(party);
}

static void hang_for_another_process_and_be_killed(void)
{
    kill_once_hung(hang_for_another_process);
}

START_TEST(a_hang_is_put_down_to_other_processes_once_only_they_are_absent)
{
    is_shared = _i & 1;
    lacks_local = _i & 2;
    run_scenario("PHASER_STATS_DIR", folder, hang_for_another_process_and_be_killed);
    const char *json = file_of(notes[0]);
    ASSERT_OCCURS(json, 1, "\"remote_ns\": ");
    ASSERT_OCCURS(json, lacks_local, "\"remote_ns\": 0,");
}
END_TEST

static void wait_once(void)
{
    phaser_t *p = make("p", 1, NULL);
    phaser_await_for(p, 0, 1, NULL);
    phaser_destroy(p);
}

static void find_the_name_taken(void)
{
    char host[256];
    gethostname(host, sizeof host);
    mkdir(folder, S_IRWXU);
    notes[0] = getpid();
    FILE *file = fopen(formatted("%s/phaser-%s-%d.json", folder, host, getpid()), "we");
    ck_assert(file && fputs("another's", file) >= 0 && fclose(file) == 0);
    wait_once();
}

START_TEST(another_file_of_the_same_name_is_kept)
{
    run_scenario("PHASER_STATS_DIR", folder, find_the_name_taken);
    ck_assert_str_eq(file_of(notes[0]), "another's");
    glob_t found;
    ck_assert_int_eq(glob(formatted("%s/*-%d-*", folder, notes[0]), 0, NULL, &found), 0);
    ck_assert(found.gl_pathc == 1 && strstr(found.gl_pathv[0], "-2.json"));
    globfree(&found);
}
END_TEST

static void *wait_for_ever(void *p)
{
    phaser_await(p, 0);
    return NULL;
}

/* Forks without a pause, through several refreshes that each hold the idle tree's lock for long. */
static void fork_beside_refreshes(void)
{
    enum { IDLE_PARTIES = 4000 };
    phaser_t *idle = make("idle", 1, NULL);
    for (int i = 0; i < IDLE_PARTIES; i++)
        phaser_signal(join_as(idle, PHASER_SIGNAL_WAIT, "party"));
    phaser_t *busy = make("busy", 1, NULL);
    pthread_t thread = start_thread(wait_for_ever, busy);
    for (const char *elapsed = NULL;
         !elapsed || strtoll(strchr(elapsed, ' '), NULL, 10) < 300 * MILLISECOND;
         elapsed = strstr(file_of(getpid()), "elapsed_ns")) {
        pid_t child = fork();
        if (child == 0)
            _exit(phaser_arrive(idle));
        int status = -1;
        waitpid(child, &status, 0);
        notes[0] |= status;
    }
    phaser_arrive(busy);
    join_thread(thread);
    phaser_destroy(busy);
    phaser_destroy(idle);
}

START_TEST(a_forked_child_can_use_a_tree_that_a_refresh_was_reading)
{
    run_scenario("PHASER_STATS_DIR", folder, fork_beside_refreshes);
    ck_assert_int_eq(notes[0], 0);
}
END_TEST

static void wait_with_small_files(void)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){300, usual.rlim_max});
    wait_once();
    setrlimit(RLIMIT_FSIZE, &usual);
}

START_TEST(a_file_that_cannot_be_written_is_reported_once_with_the_cause)
{
    const char *output = run_scenario("PHASER_STATS_DIR", "/no/such\tplace", wait_once);
    ASSERT_OCCURS(output, 1, "ignoring PHASER_STATS_DIR=\"/no/such\\x09place\": No such file");
    output = run_scenario("PHASER_STATS_DIR", "/dev/null", wait_once);
    ASSERT_OCCURS(output, 1, "Not a directory");
    output = run_scenario("PHASER_STATS_DIR", folder, wait_with_small_files);
    ASSERT_OCCURS(output, 1, "File too large");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, name_folder, remove_folder);
    tcase_add_test(tests, a_process_that_exits_leaves_its_final_figures_and_prints_nothing);
    tcase_add_test(tests, a_process_that_hangs_and_is_killed_leaves_all_that_it_did);
    tcase_add_loop_test(tests, a_hang_is_put_down_to_other_processes_once_only_they_are_absent, 0,
                        4);
    tcase_add_test(tests, another_file_of_the_same_name_is_kept);
    tcase_add_test(tests, a_forked_child_can_use_a_tree_that_a_refresh_was_reading);
    tcase_add_test(tests, a_file_that_cannot_be_written_is_reported_once_with_the_cause);
}
