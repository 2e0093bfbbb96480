/* The library beside other users of liburcu: the program, and copies of itself in plug-ins. */
#include "field/tour.h"
#include "support/test.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <urcu/urcu-bp.h>

static void *load_and_run(void)
{
    void *plugin = dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(plugin, "%s", dlerror());
    ck_assert((__extension__(bool (*)(void)) dlsym(plugin, "run_plugin"))());
    return plugin;
}

static void fork_and_tour(bool with_liburcu_handlers)
{
    if (with_liburcu_handlers)
        urcu_bp_before_fork();
    pid_t child = fork();
    if (with_liburcu_handlers)
        (child ? urcu_bp_after_fork_parent : urcu_bp_after_fork_child)();
    if (child == 0)
        _exit(take_tour(NOTICES_FOR_A_GRACE_PERIOD) ? 0 : 1);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}

static void *run_and_unload(void *unused)
{
    ck_assert_int_eq(dlclose(load_and_run()), 0);
    ck_assert_ptr_null(dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD));
    return unused;
}

START_TEST(a_thread_and_a_fork_outlive_a_plug_in)
{
    join_thread(start_thread(run_and_unload, NULL));
    fork_and_tour(false);
}

START_TEST(a_process_with_two_copies_can_fork_with_or_without_the_handlers_of_liburcu)
{
    void *plugin = load_and_run();
    ck_assert(take_tour(NOTICES_FOR_A_GRACE_PERIOD));
    fork_and_tour(_i);
    ck_assert_int_eq(dlclose(plugin), 0);
}

START_TEST(calls_may_come_from_inside_a_read_section_of_the_program)
{
    urcu_bp_read_lock();
    bool toured = take_tour(NOTICES_FOR_A_GRACE_PERIOD);
    urcu_bp_read_unlock();
    ck_assert(toured);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_thread_and_a_fork_outlive_a_plug_in);
    tcase_add_loop_test(
        tests, a_process_with_two_copies_can_fork_with_or_without_the_handlers_of_liburcu, 0, 2);
    tcase_add_test(tests, calls_may_come_from_inside_a_read_section_of_the_program);
}
