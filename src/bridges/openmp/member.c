#include "member.h"

#include "report.h"

#include <string.h>

_Thread_local struct member *current_member;

void member_init(struct member *member, struct shared *shared)
{
    struct gomp_thread thread = internals_thread(shared->runtime, &shared->layout);
    *member = (struct member){
        .shared = shared,
        .thread = thread,
        .gomp_team = thread_team(&thread),
        .party = team_party(shared->team, shared->runtime->omp_get_thread_num()),
        .controls = thread_controls(&thread),
        .progress = thread_progress(&thread),
    };
}

struct member *member_in(const struct runtime *runtime)
{
    struct member *member = current_member;
    while (member && member->shared->runtime != runtime)
        member = member->outer;
    return member && thread_team(&member->thread) == member->gomp_team ? member : NULL;
}

void member_expect_tasks(struct member *member)
{
    if (!member->has_terminated) {
        team_terminate(member->shared->team);
        report_unwatched(PASS_TASKS);
    }
    member->has_terminated = true;
}

/* Before each arrival. A call that bypassed the drop-in may have left a task. */
static void look_for_tasks(struct member *member)
{
    if (!member->has_terminated && thread_team_has_tasks(&member->thread))
        member_expect_tasks(member);
}

/* The linker's bounds on this library's code. */
extern const char code_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char code_end[] __asm__("__etext") __attribute__((visibility("hidden")));

/* As if a call at the start of the body returned there, which gives the line of the directive. */
static const void *site_of_region(const struct region *region)
{
    return (const void *)((uintptr_t)region->body + 1); /* NOLINT(performance-no-int-to-ptr) */
}

void member_barrier(struct member *member, const void *site)
{
    if (member->party.is_diagnosed) {
        bool is_tail_call =
            (uintptr_t)site >= (uintptr_t)code_start && (uintptr_t)site < (uintptr_t)code_end;
        member->party.site = is_tail_call ? site_of_region(&member->shared->region) : site;
    }
    look_for_tasks(member);
    if (member->has_terminated || !team_barrier(&member->party))
        member->shared->runtime->GOMP_barrier();
}

/* Returns the change in the thread's progress. */
static uint64_t run_body(struct member *member, const struct region *region)
{
    /* Not as a body ends: tasks that run at the end of its region see what it has set. */
    thread_set_controls(&member->thread, &member->controls);
    member->outer = current_member;
    current_member = member;
    if (region->schedule != SCHEDULE_NONE) /* without a place for a chunk, it takes none */
        member->shared->runtime->GOMP_loop_start(region->start, region->end, region->step,
                                                 region->schedule, region->chunk, NULL, NULL, NULL,
                                                 NULL);
    region->body(region->data);
    current_member = member->outer;
    member->party.site = site_of_region(region);
    look_for_tasks(member);
    uint64_t before = member->progress;
    member->progress = thread_progress(&member->thread);
    return member->progress - before;
}

void member_work(void *shared)
{
    struct member member;
    member_init(&member, shared);
    while (team_await_fork(&member.party)) {
        uint64_t change = run_body(&member, &member.shared->region);
        if (change) /* relaxed: the join publishes it */
            atomic_fetch_add_explicit(&member.shared->progress, change, memory_order_relaxed);
        if (!team_finish(&member.party))
            return;
    }
}

enum ending member_lead(struct member *member, const struct region *region, unsigned size)
{
    struct shared *shared = member->shared;
    if (memcmp(&shared->region, region, sizeof *region) != 0)
        shared->region = *region;
    team_fork(&member->party); /* nothing terminates a team between regions */
    member->expected_progress += run_body(member, region) * (size - 1);
    if (!team_join(&member->party))
        return ENDED_WITH_TASKS;
    uint64_t progress = atomic_load_explicit(&shared->progress, memory_order_relaxed);
    return progress == member->expected_progress && !member->has_spare_turn ? ENDED_IN_STEP
                                                                            : ENDED_OUT_OF_STEP;
}
