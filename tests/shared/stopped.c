/* A stopped process holds up only the phases that it has not signalled, and keeps the lock. */
#include "shared/processes.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOPS = 10, LARGE = 1 << 18 };

static phaser_t *p;
static phaser_party_t *theirs;

static struct board {
    atomic_int signalled; /* by the other process */
    atomic_int inside, resume, pid;
} * board;

static void stop(pid_t child)
{
    kill(child, SIGSTOP);
    ck_assert_int_eq(waitpid(child, NULL, WUNTRACED), child);
}

static void produce(int unused)
{
    (void)unused;
    while (phaser_signal(theirs) >= 0)
        board->signalled++;
}

START_TEST(a_stopped_producer_holds_up_nothing_that_it_has_signalled)
{
    enum { PHASES = 1000 };
    board = map_shared(sizeof *board);
    p = open_phaser(0, NULL);
    phaser_party_t *ours = join(p, PHASER_SIGNAL_WAIT);
    theirs = join(p, PHASER_SIGNAL_ONLY);
    pid_t child = spawn(produce, 0);
    for (int phase = 0; phase < STOPS * PHASES; kill(child, SIGCONT)) {
        int before = board->signalled;
        WAIT_UNTIL(board->signalled > before + PHASES);
        stop(child);
        for (int end = phase + PHASES; phase < end; phase++)
            REQUIRE(phaser_signal(ours) == phase && phaser_wait_for(ours, 0, NULL) == phase + 1);
    }
    kill_and_reap(child);
    phaser_destroy(p);
}
END_TEST

static double values[LARGE];

static int contribute_ones(phaser_party_t *party)
{
    for (int i = 0; i < LARGE; i++)
        values[i] = 1;
    return phaser_contribute(party, values, values, LARGE, PHASER_DOUBLE, PHASER_SUM);
}

static void check_twos(void)
{
    for (int i = 0; i < LARGE; i++)
        REQUIRE(values[i] == 2);
}

static char *memory;
static size_t size;

static void stop_here(int number)
{
    (void)number;
    board->inside = 1;
    raise(SIGSTOP);
    /* NOLINTNEXTLINE(bugprone-signal-handler): it is a plain system call */
    mprotect(memory, size, PROT_READ | PROT_WRITE);
}

/* It cannot write to the result, which is the last area but one, so it stops in the first chunk
 * that it helps with. */
static void help_and_stop(int unused)
{
    (void)unused;
    signal(SIGSEGV, stop_here);
    size_t page = (size_t)getpagesize();
    char *results = memory + (size - 2 * sizeof values) / page * page + page;
    for (int phase = 0;; phase++) {
        REQUIRE(contribute_ones(theirs) == phase);
        mprotect(results, sizeof values - 2 * page, PROT_READ);
        board->signalled++;
        int result = phaser_wait(theirs);
        if (result < 0)
            return;
        check_twos();
    }
}

START_TEST(a_stopped_helper_holds_up_no_reduction_and_spoils_none)
{
    const phaser_options_t options = {
        .max_handles = 2, .max_reduce_bytes = sizeof values, .wait_policy = PHASER_POLICY_ACTIVE};
    board = map_shared(sizeof *board);
    size = phaser_memory_size(&options);
    memory = map_shared(size);
    ck_assert_int_eq(phaser_place(&p, memory, size, 0, &options), 0);
    phaser_party_t *ours = join(p, PHASER_SIGNAL_WAIT);
    theirs = join(p, PHASER_SIGNAL_WAIT);
    pid_t child = spawn(help_and_stop, 0);
    for (int phase = 0; !board->resume; phase++) {
        WAIT_UNTIL(board->signalled > phase);
        REQUIRE(contribute_ones(ours) == phase);
        if (board->inside) { /* it goes on with its chunk before we read the result */
            ck_assert_int_eq(waitpid(child, NULL, WUNTRACED), child);
            ck_assert_int_eq(phaser_phase(p), phase + 1);
            board->resume = 1;
            kill(child, SIGCONT);
            WAIT_UNTIL(board->signalled > phase + 1);
        }
        REQUIRE(phaser_wait_for(ours, 0, NULL) == phase + 1);
        check_twos();
    }
    phaser_terminate(p);
    expect_success(child);
    phaser_destroy(p);
}
END_TEST

static void stay_here(int number)
{
    (void)number;
    board->inside = 1;
    for (;;)
        pause();
}

/* A report is written under the lock, so a fault in its buffer stops the process there. */
static void stop_in_the_lock(int unused)
{
    (void)unused;
    signal(SIGSEGV, stay_here);
    phaser_describe(p, mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}

START_TEST(a_stopped_holder_of_the_lock_holds_up_no_signal_departure_wait_or_report)
{
    board = map_shared(sizeof *board);
    p = open_phaser(0, &(phaser_options_t){.max_lead = 3});
    phaser_party_t *ours = join(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *producer = join(p, PHASER_SIGNAL_ONLY);
    pid_t child = spawn(stop_in_the_lock, 0);
    WAIT_UNTIL(board->inside);
    for (int phase = 0; phase < 3; phase++)
        ck_assert_int_eq(phaser_signal(producer), phase);
    ck_assert_int_eq(phaser_signal_for(producer, 2000000, NULL), PHASER_TIMED_OUT);
    ck_assert_int_eq(phaser_leave(producer), 0);
    for (int phase = 0; phase < 5; phase++)
        ck_assert(contribute_ones(ours) == phase && phaser_wait(ours) == phase + 1);
    ck_assert_int_eq(phaser_await_for(p, 5, 2000000, NULL), PHASER_TIMED_OUT);
    ck_assert_int_gt(phaser_describe(p, NULL, 0), 0);
    ck_assert_int_eq(phaser_destroy(p), 0);
    kill_and_reap(child);
}
END_TEST

static void report(int unused)
{
    (void)unused;
    board->signalled++;
    REQUIRE(phaser_dead_peers(p, NULL, 0) >= 0 && board->resume);
}

static void (*first_of_its_namespace)(int unused);

static void start_a_namespace(int unused)
{
    if (unshare(CLONE_NEWPID) != 0)
        fputs("no privilege for a pid namespace: testing in this one\n", stderr);
    board->pid = spawn(first_of_its_namespace, unused);
    wait(NULL);
}

static bool is_asleep(pid_t pid)
{
    char path[64];
    char state = '?';
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    REQUIRE(file && fscanf(file, "%*d %*s %c", &state) == 1);
    fclose(file);
    return state == 'S';
}

/* The holder and the victim have the same thread id, 1, as in two containers. */
START_TEST(the_lock_stays_with_its_holder_when_a_waiter_in_another_namespace_is_killed)
{
    board = map_shared(sizeof *board);
    p = open_phaser(0, NULL);
    first_of_its_namespace = stop_in_the_lock;
    pid_t holder_starter = spawn(start_a_namespace, 0);
    WAIT_UNTIL(board->inside && board->pid);
    pid_t holder = atomic_exchange(&board->pid, 0);
    first_of_its_namespace = report;
    pid_t victim_starter = spawn(start_a_namespace, 0);
    WAIT_UNTIL(board->signalled == 1 && board->pid && is_asleep(board->pid));
    kill(board->pid, SIGKILL);
    expect_success(victim_starter);

    pid_t third = spawn(report, 0);
    siginfo_t ended = {0};
    WAIT_UNTIL(board->signalled == 2 &&
               (waitid(P_PID, (id_t)third, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
                ended.si_pid || is_asleep(third)));
    board->resume = 1;
    kill(holder, SIGKILL);
    expect_success(holder_starter);
    expect_success(third);
    phaser_destroy(p);
}
END_TEST

void add_tests(TCase *tests)
{
    use_test_name(tests);
    tcase_add_test(tests, a_stopped_producer_holds_up_nothing_that_it_has_signalled);
    tcase_add_test(tests, a_stopped_helper_holds_up_no_reduction_and_spoils_none);
    tcase_add_test(tests, a_stopped_holder_of_the_lock_holds_up_no_signal_departure_wait_or_report);
    tcase_add_test(tests,
                   the_lock_stays_with_its_holder_when_a_waiter_in_another_namespace_is_killed);
}
