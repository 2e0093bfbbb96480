/* The library is a good guest: it takes little, and leaves the process as it found it. */
#include "field/tour.h"
#include "field/waiter.h"

#include <dirent.h>
#include <signal.h>

static int count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

struct process {
    int threads, descriptors;
    cpu_set_t affinity;
    sigset_t blocked;
    struct sigaction actions[NSIG];
};

static void survey(struct process *process)
{
    *process = (struct process){.threads = count_entries("/proc/self/task"),
                                .descriptors = count_entries("/proc/self/fd")};
    sched_getaffinity(0, sizeof process->affinity, &process->affinity);
    pthread_sigmask(SIG_BLOCK, NULL, &process->blocked);
    for (int signal = 1; signal < NSIG; signal++)
        sigaction(signal, NULL, &process->actions[signal]);
}

START_TEST(it_starts_no_thread_and_keeps_signals_affinity_and_descriptors_as_they_were)
{
    static struct process before, after;
    survey(&before);
    ck_assert(take_tour(NOTICES_FOR_A_GRACE_PERIOD));
    survey(&after);
    ck_assert_int_eq(after.threads, before.threads);
    ck_assert_int_eq(after.descriptors, before.descriptors);
    ck_assert(CPU_EQUAL(&after.affinity, &before.affinity));
    for (int signal = 1; signal < NSIG; signal++) {
        ck_assert(after.actions[signal].sa_handler == before.actions[signal].sa_handler);
        ck_assert(sigismember(&after.blocked, signal) == sigismember(&before.blocked, signal));
    }
}
END_TEST

START_TEST(an_idle_phaser_takes_at_most_a_kibibyte)
{
    phaser_t *parent = _i ? new_phaser(0, DEFAULTS) : NULL;
    long before = spy_bytes_requested();
    phaser_t *p =
        new_phaser(PHASER_MAX_PARTIES, (phaser_options_t){.parent = parent, .name = "idle"});
    ck_assert_int_eq(phaser_bulk_arrive(p, PHASER_MAX_PARTIES), 0);
    ck_assert_int_gt(spy_bytes_requested(), before);
    ck_assert_int_le(spy_bytes_requested() - before, 1024);
    ck_assert_int_eq(phaser_destroy(p), 0);
    phaser_destroy(parent);
}
END_TEST

static phaser_party_t *handle;

static int arrive_then_await(struct waiter *self)
{
    return phaser_await(self->phaser, phaser_arrive(self->phaser));
}

static int arrive_then_await_for(struct waiter *self)
{
    return phaser_await_for(self->phaser, phaser_arrive(self->phaser), INT64_MAX / 2, NULL);
}

static int call_next(struct waiter *self)
{
    (void)self;
    return phaser_next(handle);
}

static int (*const plain_waits[])(struct waiter *) = {NULL, arrive_then_await,
                                                      arrive_then_await_for, call_next};

START_TEST(a_plain_wait_allocates_nothing_even_on_a_new_thread_that_sleeps)
{
    phaser_t *p = new_phaser(1, DEFAULTS);
    struct waiter waiter = {.phaser = p, .call = plain_waits[_i]};
    ck_assert_int_eq(waiter.call == call_next ? phaser_join(p, PHASER_SIGNAL_WAIT, &handle)
                                              : phaser_register(p),
                     0);
    long before = spy_bytes_requested();
    start_sleeper(&waiter);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    ck_assert_int_eq(finish_waiter(&waiter), 1);
    ck_assert_int_eq(spy_bytes_requested(), before);
    ck_assert_int_eq(phaser_destroy(p), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests,
                   it_starts_no_thread_and_keeps_signals_affinity_and_descriptors_as_they_were);
    tcase_add_loop_test(tests, an_idle_phaser_takes_at_most_a_kibibyte, 0, 2);
    tcase_add_loop_test(tests, a_plain_wait_allocates_nothing_even_on_a_new_thread_that_sleeps, 0,
                        LENGTH(plain_waits));
}
