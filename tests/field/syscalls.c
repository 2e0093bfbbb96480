/* A phase in which nobody sleeps or shares a CPU makes no system call. The kernel is the judge: a
 * child process runs the phases under a seccomp filter that kills it at the first one. */
#include "support/test.h"

#include <phaser.h>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PHASES = 100, WRONG_RESULT = 1, NO_FILTER = 2 };

#define ALLOW(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* For the calling thread. The clock and the CPU number are memory reads on most machines, but which
 * they are is the kernel's choice. */
static void forbid_system_calls(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(SYS_exit_group),
        ALLOW(SYS_clock_gettime),
        ALLOW(SYS_getcpu),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {.len = sizeof code / sizeof *code, .filter = code};
    if (prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        _exit(NO_FILTER);
}

static void require(bool condition)
{
    if (!condition)
        _exit(WRONG_RESULT);
}

static int status_of(void (*child)(void))
{
    int status;
    pid_t pid = fork();
    if (pid == 0) {
        child();
        _exit(0);
    }
    ck_assert_int_eq(waitpid(pid, &status, 0), pid);
    return status;
}

static void run_a_tree_alone(void)
{
    phaser_t *p;
    phaser_party_t *parties[3];
    require(phaser_create_tree(&p, 3, parties, &(phaser_shape_t){.fan_in = 2}, NULL) == 0);
    forbid_system_calls();
    for (int phase = 0; phase < PHASES; phase++) {
        int64_t sum = phase;
        require(phaser_bulk_register(p, 2) == phase && phaser_arrive_and_deregister(p) == phase);
        require(phaser_abstain(parties[0]) == phase && phaser_abstain(parties[1]) == phase);
        require(phaser_await_for(p, phase, 0, NULL) == PHASER_TIMED_OUT);
        require(phaser_arrive_and_deregister(p) == phase);
        require(phaser_allreduce(parties[2], &sum, &sum, 1, PHASER_INT64, PHASER_SUM) == phase + 1);
        require(phaser_wait(parties[0]) == phase + 1 && phaser_wait(parties[1]) == phase + 1);
    }
}

START_TEST(arrivals_registrations_polls_and_reductions_make_no_system_call)
{
    ck_assert_int_eq(status_of(run_a_tree_alone), 0);
}
END_TEST

static cpu_set_t allowed;

static void run_pinned(int index, void *phaser)
{
    cpu_set_t own = {0};
    for (size_t cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == (size_t)index)
            CPU_SET(cpu, &own);
    require(sched_setaffinity(0, sizeof own, &own) == 0);
    require(phaser_arrive_and_await(phaser) == 1); /* a thread's first call asks for its id */
    forbid_system_calls();
    for (int phase = 1; phase < PHASES; phase++)
        require(phaser_arrive_and_await(phaser) == phase + 1);
    _exit(0);
}

static void run_a_pair(void)
{
    /* A budget that outlasts any loss of the CPU to other processes. */
    phaser_options_t options = {.wait_policy = PHASER_POLICY_ACTIVE, .spin_ns = INT64_MAX / 2};
    phaser_t *p;
    require(phaser_create(&p, 2, &options) == 0);
    run_team(2, run_pinned, p);
}

START_TEST(two_threads_on_their_own_cpus_make_no_system_call)
{
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    if (CPU_COUNT(&allowed) < 2)
        puts("not checked: this needs two CPUs");
    else
        ck_assert_int_eq(status_of(run_a_pair), 0);
}
END_TEST

static void sleep_in_a_wait(void)
{
    phaser_t *p;
    require(phaser_create(&p, 2, NULL) == 0 && phaser_arrive(p) == 0);
    forbid_system_calls();
    phaser_await(p, 0);
}

START_TEST(the_filter_notices_a_wait_that_sleeps)
{
    int status = status_of(sleep_in_a_wait);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, arrivals_registrations_polls_and_reductions_make_no_system_call);
    tcase_add_test(tests, two_threads_on_their_own_cpus_make_no_system_call);
    tcase_add_test(tests, the_filter_notices_a_wait_that_sleeps);
}
