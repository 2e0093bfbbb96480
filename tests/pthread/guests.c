/* Runs unmodified programs, and reads from the library's reports whether it served them. */
#include "support/test.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct output {
    char barrier[64]; /* the name that the guest's own barrier should have in reports */
    char text[16384]; /* standard output and error */
};

static _Noreturn void become(const char *guest, bool preload, const char *setting, bool late)
{
    char preloaded[] = "LD_PRELOAD=" DROPIN;
    char *environment[] = {(char *)setting, "ASAN_OPTIONS=verify_asan_link_order=0",
                           preload ? preloaded : NULL, NULL};
    char *arguments[] = {(char *)guest, late ? "late" : NULL, NULL};
    execve(guest, arguments, environment);
    _exit(EXIT_FAILURE);
}

/* If `cue` is not NULL, the guest's second thread is late until the output has a line with it. */
static void run(struct output *out, const char *guest, bool preload, const char *setting,
                const char *cue)
{
    int input[2];
    int output[2];
    ck_assert(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        dup2(output[1], STDERR_FILENO);
        become(guest, preload, setting, cue != NULL);
    }
    close(output[1]);
    FILE *lines = fdopen(output[0], "r");
    *out = (struct output){0};
    char *line = out->text;
    for (; fgets(line, (int)(out->text + sizeof out->text - 1 - line), lines);
         line += strlen(line)) {
        if (!out->barrier[0] && strncmp(line, "0x", 2) == 0)
            (void)snprintf(out->barrier, sizeof out->barrier, "\"pthread_barrier %.*s\"",
                           (int)strcspn(line, "\n"), line);
        if (cue && out->barrier[0] && strstr(line, cue))
            ck_assert_int_eq(write(input[1], "", 1), 1);
    }
    (void)fclose(lines);
    close(input[0]);
    close(input[1]);
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert_msg(status == 0, "%s failed: %.1000s", guest, out->text);
}

static void expect_statistics(const char *guest, bool preload)
{
    struct output out;
    run(&out, guest, preload, "PHASER_STATS=1", NULL);
    char own[128];
    (void)snprintf(own, sizeof own, "%s: 25 phases", out.barrier);
    ck_assert_msg(strstr(out.text, own), "no %s in %.1000s", own, out.text);
    ck_assert_msg(strstr(out.text, ": 7 phases"), "the constructor's barrier is not listed");
}

START_TEST(preloading_serves_a_program_and_its_libraries_constructors)
{
    expect_statistics(GUESTS "/pthread_guest", true);
}

START_TEST(preloading_serves_a_program_built_for_an_old_glibc)
{
    expect_statistics(GUESTS "/pthread_guest_old", true);
}

START_TEST(linking_the_dropin_serves_a_program)
{
    expect_statistics(GUESTS "/pthread_guest_with_dropin", false);
}

START_TEST(linking_libphaser_alone_replaces_nothing)
{
    struct output out;
    run(&out, GUESTS "/pthread_guest_with_core", false, "PHASER_STATS=1", NULL);
    ck_assert_ptr_null(strstr(out.text, "pthread_barrier"));
}

START_TEST(a_program_that_links_libphaser_gets_one_report_with_its_barriers)
{
    struct output out;
    run(&out, GUESTS "/pthread_guest_with_core", true, "PHASER_STATS=1", NULL);
    const char *report = strstr(out.text, "statistics of process");
    ck_assert_msg(report && !strstr(report + 1, "statistics of process"), "%.1000s", out.text);
    ck_assert_ptr_nonnull(strstr(report, out.barrier));
    ck_assert_ptr_nonnull(strstr(report, "\"own\""));
}

START_TEST(it_makes_a_program_load_neither_libphaser_nor_liburcu)
{
    struct output out;
    run(&out, GUESTS "/pthread_guest", true, "LD_TRACE_LOADED_OBJECTS=1", NULL);
    ck_assert_ptr_nonnull(strstr(out.text, "libphaser_pthread.so"));
    ck_assert_ptr_null(strstr(out.text, "libphaser.so"));
    ck_assert_ptr_null(strstr(out.text, "liburcu"));
}

START_TEST(it_prints_nothing_unasked)
{
    struct output out;
    run(&out, GUESTS "/pthread_guest", true, "PHASER_STATS=0", NULL);
    ck_assert_str_eq(strchr(out.text, '\n'), "\n");
}

START_TEST(the_watchdog_names_a_stuck_barrier)
{
    struct output out;
    run(&out, GUESTS "/pthread_guest", true, "PHASER_WATCHDOG=10ms", "pthread_barrier");
    ck_assert_msg(strstr(out.text, out.barrier), "no %s in %.1000s", out.barrier, out.text);
}

#if __GLIBC_PREREQ(2, 34) /* before that, libpthread takes the first place among constructors */
START_TEST(the_fork_handlers_of_a_library_may_use_barriers)
{
    struct output out;
    run(&out, GUESTS "/pthread_guest", true, "GUEST_FORKS=1", NULL);
    ck_assert(out.barrier[0]);
}
#endif

START_TEST(it_works_on_the_least_stack_with_any_report_on)
{
    const char *settings[] = {"PHASER_STATS=0", "PHASER_STATS=1", "PHASER_WATCHDOG=1us"};
    pid_t child = fork();
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        become(GUESTS "/pthread_small_stack", true, settings[_i], false);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, preloading_serves_a_program_and_its_libraries_constructors);
    tcase_add_test(tests, preloading_serves_a_program_built_for_an_old_glibc);
    tcase_add_test(tests, linking_the_dropin_serves_a_program);
    tcase_add_test(tests, linking_libphaser_alone_replaces_nothing);
    tcase_add_test(tests, a_program_that_links_libphaser_gets_one_report_with_its_barriers);
    tcase_add_test(tests, it_makes_a_program_load_neither_libphaser_nor_liburcu);
    tcase_add_test(tests, it_prints_nothing_unasked);
    tcase_add_test(tests, the_watchdog_names_a_stuck_barrier);
#if __GLIBC_PREREQ(2, 34)
    tcase_add_test(tests, the_fork_handlers_of_a_library_may_use_barriers);
#endif
    tcase_add_loop_test(tests, it_works_on_the_least_stack_with_any_report_on, 0, 3);
}
