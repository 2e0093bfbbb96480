/* Preempts threads at arbitrary instructions. Without that, a short test on a busy or small machine
 * runs its threads one after another, and never meets the race that it is about. */
#include "core/fixture.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum {
    INTERVAL_NS = 30000, /* some hundreds of calls */
    MOST_JOSTLES = 300   /* for each thread: beside a busy process, each costs a time slice */
};

struct team {
    void (*body)(int index, void *context);
    void *context;
};

static _Thread_local timer_t timer;
static _Thread_local volatile sig_atomic_t jostles_left;

/* The interval starts after the yield, so that a slow machine still makes progress. */
static void jostle(int number)
{
    (void)number;
    int saved = errno;
    sched_yield();
    if (jostles_left > 0) {
        jostles_left--;
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = INTERVAL_NS}, NULL);
    }
    errno = saved;
}

static void run_jostled(int index, void *context)
{
    const struct team *team = context;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR2};
    event._sigev_un._tid = gettid(); /* glibc has no public name for it */
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    jostles_left = MOST_JOSTLES;
    jostle(0);
    team->body(index, team->context);
    jostles_left = 0;
    REQUIRE(timer_delete(timer) == 0);
}

void run_jostled_team(int threads, void (*body)(int index, void *context), void *context)
{
    const struct sigaction action = {.sa_handler = jostle, .sa_flags = SA_RESTART};
    ck_assert_int_eq(sigaction(SIGUSR2, &action, NULL), 0);
    run_team(threads, run_jostled, &(struct team){body, context});
}
