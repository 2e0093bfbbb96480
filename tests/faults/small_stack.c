/* Every kind of call, the first of the process among them, on the smallest stack. */
#include "field/tour.h"
#include "support/test.h"

#include <phaser.h>

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static char name[64];

static bool wait_for_self(int phase, int parties, void *p)
{
    (void)parties;
    return phaser_await(*(phaser_t **)p, phase) != PHASER_DEADLOCK;
}

static bool use_a_team(void)
{
    static double data[1 << 14];
    phaser_t *p;
    phaser_party_t *me;
    char text[256];
    const phaser_options_t options = {
        .on_advance = wait_for_self, .context = &p, .statistics = true};
    return phaser_open_team(&p, &me, name, 0, 1, NULL, NULL, &options) == 0 &&
           phaser_allreduce(me, data, data, 1 << 14, PHASER_DOUBLE, PHASER_SUM) == 1 &&
           phaser_await_for(p, 1, 2000000, NULL) == PHASER_TIMED_OUT &&
           phaser_describe(p, text, sizeof text) > 0 && phaser_dead_peers(p, NULL, 0) == 0 &&
           phaser_destroy(p) == 0;
}

static void *use_everything(void *right)
{
    *(bool *)right = use_a_team() && take_tour(NOTICES_FOR_A_GRACE_PERIOD);
    return NULL;
}

START_TEST(calls_work_on_the_smallest_stack)
{
    snprintf(name, sizeof name, "phaser-stack-%d", (int)getpid());
    bool right = false;
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, use_everything, &right), 0);
    join_thread(thread);
    pthread_attr_destroy(&attributes);
    ck_assert(right);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, calls_work_on_the_smallest_stack);
}
