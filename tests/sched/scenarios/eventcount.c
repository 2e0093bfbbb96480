/* The eventcount by itself, which is small enough for a deep search of its wake proxies. */
#include "park/eventcount.h"
#include "explorer/scenario.h"

static struct eventcount event;
static _Atomic bool condition;

static void sleep_in_group(int cpu)
{
    for (;;) {
        uint32_t key = eventcount_prepare(&event);
        if (sys_load(&condition, SEQ_CST))
            return;
        eventcount_sleep(&event, key, eventcount_group((unsigned)cpu), NEVER);
    }
}

static void act_as_proxy(int cpu)
{
    uint32_t group = eventcount_group((unsigned)cpu);
    uint32_t seen = eventcount_begin_proxy(&event, group);
    if (seen)
        eventcount_end_proxy(&event, group, seen, sys_load(&condition, RELAXED));
}

static void wake(int unused)
{
    (void)unused;
    sys_store(&condition, true, SEQ_CST);
    eventcount_wake(&event);
}

SCENARIO(eventcount_proxy_passes_on_a_wake_that_it_absorbed, 3)
{
    spawn(sleep_in_group, 0, 0);
    spawn(act_as_proxy, 0, 0);
    spawn(wake, 0, 1);
    join_all();
    always(sys_load(&event.proxies, RELAXED) == 0);
    sometimes(machine.relayed > 0);
}

static void prepare_and_act_as_proxy(int cpu)
{
    uint32_t group = eventcount_group((unsigned)cpu);
    eventcount_prepare(&event); /* as a sleeper for a later condition would */
    uint32_t seen = eventcount_begin_proxy(&event, group);
    if (seen)
        eventcount_end_proxy(&event, group, seen, false);
}

SCENARIO(eventcount_proxy_does_not_absorb_an_older_wake, 3)
{
    spawn(sleep_in_group, 0, 0);
    spawn(prepare_and_act_as_proxy, 0, 0);
    spawn(wake, 0, 1);
    join_all();
    always(sys_load(&event.proxies, RELAXED) == 0);
}

static void dismiss(int unused)
{
    (void)unused;
    eventcount_dismiss_proxies(&event);
}

SCENARIO(eventcount_wakes_the_group_of_a_proxy_that_is_dismissed, 2)
{
    spawn(sleep_in_group, 0, 0);
    bool began = eventcount_begin_proxy(&event, eventcount_group(0));
    sometimes(began);
    spawn(dismiss, 0, 2);
    spawn(wake, 0, 1);
    join_all();
    always(sys_load(&event.proxies, RELAXED) == 0);
}
