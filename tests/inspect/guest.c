/* Diagnosis with the smallest stack, without memory, and after fork(). */
#include "scenario.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#define SMALLEST_STACK ((size_t)256 << 10) /* its own search for leaks runs inside exit() */
#else
#define SMALLEST_STACK ((size_t)PTHREAD_STACK_MIN)
#endif

enum { PARTIES = 120 }; /* enough for a report to outgrow its first buffer */

static void ignore(int result, void *context)
{
    (void)result, (void)context;
}

static phaser_t *make_stuck(void)
{
    phaser_t *p = make("stuck", 0, NULL);
    phaser_party_t *parties[PARTIES];
    for (int i = 0; i < PARTIES; i++)
        parties[i] = join_as(p, PHASER_SIGNAL_ONLY, formatted("party %d", i));
    for (int i = 0; i < PARTIES; i++)
        phaser_signal(parties[i]);
    phaser_notify(p, 1, ignore, NULL, NULL);
    return p;
}

static void *inspect_and_exit(void *unused)
{
    static phaser_stats_t stats;
    static phaser_party_stats_t rows[PARTIES];
    (void)unused;
    phaser_t *p = make_stuck();
    stall(p);
    notes[0] = occurrences(description_of(p), "\"party 0\"");
    notes[1] = phaser_statistics(p, &stats) == 0 && stats.phases == 1;
    notes[2] = phaser_party_statistics(p, rows, PARTIES);
    phaser_destroy(p);
    exit(EXIT_SUCCESS);
}

static void inspect_on_the_smallest_stack(void)
{
    setenv("PHASER_STATS", "1", 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, SMALLEST_STACK), 0);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, &attributes, inspect_and_exit, NULL), 0);
    join_thread(thread);
}

START_TEST(every_report_fits_on_the_smallest_stack)
{
    const char *output = watch(inspect_on_the_smallest_stack);
    ASSERT_OCCURS(output, 1, "and 20 more\n  waiting: ");
    ASSERT_OCCURS(output, 1, "\n  1 notice pending\n  deadlock:\n");
    ASSERT_OCCURS(output, 1, "phaser \"stuck\": 1 phase, ");
    ck_assert_int_eq(notes[0], 1);
    ck_assert_int_eq(notes[1], 1);
    ck_assert_int_eq(notes[2], PARTIES);
}
END_TEST

/* Sanitizers cannot run without memory. */
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
static struct rlimit usual;

static void restore_memory(void)
{
    setrlimit(RLIMIT_AS, &usual);
}

static void use_up_memory(void)
{
    static void *volatile last;
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 20, usual.rlim_max}), 0);
    for (size_t size = 1 << 12; size > 0; size -= sizeof(void *))
        while ((last = malloc(size))) /* NOLINT(clang-analyzer-unix.Malloc): until it exits */
            continue;
}

static void inspect_without_memory(void)
{
    static char text[1 << 14];
    getrlimit(RLIMIT_AS, &usual);
    ck_assert_int_eq(atexit(restore_memory), 0); /* after the library's report, for gcov's */
    setenv("PHASER_STATS", "1", 1);
    phaser_t *p = make_stuck();
    use_up_memory();
    phaser_describe(p, text, sizeof text);
    notes[0] = occurrences(text, "1 notice pending");
    notes[1] = phaser_party_statistics(p, NULL, 0);
    stall(p);
}

START_TEST(without_memory_reports_are_cut_short_and_nothing_aborts)
{
    const char *output = watch(inspect_without_memory);
    ck_assert_int_eq(notes[0], 1);
    ck_assert_int_eq(notes[1], PHASER_NO_MEMORY);
    ASSERT_OCCURS(output, 1, "not arrived: \"party 0\"");
    ASSERT_OCCURS(output, 0, "not arrived: \"party 99\"");
    ASSERT_OCCURS(output, 1, "\nlibphaser: statistics of process");
}
END_TEST
#endif

/* It forks while a snapshot of the crowd is still good for further reports. */
static void fork_from_a_crowd(void)
{
    enum { CROWD = 400 };
    static pthread_t threads[CROWD];
    phaser_t *crowd = make("crowd", 1, NULL);
    phaser_t *p = make("p", 1, NULL);
    for (int i = 0; i < CROWD; i++)
        threads[i] = start_thread(await_phase_0, crowd);
    WAIT_UNTIL(printed(REPORT));
    stall(p);
    phaser_arrive_and_deregister(p);
    phaser_t *own = make("own", 1, NULL);
    pid_t child = fork();
    if (child == 0) {
        stall(own);
        _exit(EXIT_SUCCESS);
    }
    waitpid(child, NULL, 0);
    phaser_terminate(crowd);
    for (int i = 0; i < CROWD; i++)
        join_thread(threads[i]);
    phaser_destroy(own);
    phaser_destroy(p);
    phaser_destroy(crowd);
}

START_TEST(a_forked_child_does_not_report_its_parents_threads)
{
    const char *output = run_scenario("PHASER_WATCHDOG", "100us", fork_from_a_crowd);
    const char *of_child = strstr(output, "phaser \"own\"");
    ck_assert_ptr_nonnull(of_child);
    ASSERT_OCCURS(of_child, 0, "elsewhere");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_report_fits_on_the_smallest_stack);
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
    tcase_add_test(tests, without_memory_reports_are_cut_short_and_nothing_aborts);
#endif
    tcase_add_test(tests, a_forked_child_does_not_report_its_parents_threads);
}
