/* A thread's part in the regions that run on phasers.
 *
 * To libgomp they are all one region, which stays open, and whose workers loop in member_work().
 * Only libgomp's barriers run tasks. So the first task terminates the team's phasers, every thread
 * goes on in libgomp's barriers, and the end of that region is the end of libgomp's too. */
#ifndef OPENMP_MEMBER_H
#define OPENMP_MEMBER_H

#include "internals.h"
#include "team.h"

#include <stdatomic.h>

enum { CACHE_LINE = 128 }; /* two of x86's, which it fetches in pairs */

/* A parallel construct, with the loop that it is combined with, if any. */
struct region {
    void (*body)(void *);
    void *data;
    long schedule; /* SCHEDULE_NONE without a loop */
    long start, end, step, chunk;
};

/* What the threads of the open region share. */
struct shared {
    const struct runtime *runtime;
    struct layout layout;
    struct team *team;
    /* Written before a fork, and only if it differs, so that it stays in the workers' caches. */
    _Alignas(CACHE_LINE) struct region region;
    _Alignas(CACHE_LINE) void *copyprivate;
    _Atomic uint64_t progress; /* the sum of the changes in the workers' thread_progress() */
};

struct member {
    struct shared *shared;
    struct gomp_thread thread;
    const void *gomp_team;
    struct team_party party;
    struct controls controls;   /* as each region starts */
    uint64_t progress;          /* at the end of the last region */
    uint64_t expected_progress; /* thread 0 only: the shared sum, if all are in step */
    bool has_terminated;
    bool has_spare_turn;  /* it has met an empty ordered loop */
    struct member *outer; /* in a region of another copy of libgomp */
};

/* The innermost of the calling thread's, while it is in a region. */
extern _Thread_local struct member *current_member;

/* Sets up the calling thread, which has just entered the open region. */
void member_init(struct member *member, struct shared *shared);

/* The body of the open region for every thread but the first. Takes the struct shared. */
void member_work(void *shared);

enum ending {
    ENDED_IN_STEP,
    ENDED_OUT_OF_STEP, /* different constructs, or a spare turn: libgomp must start afresh */
    ENDED_WITH_TASKS   /* the region is not over until libgomp's is */
};

/* Runs a region as thread 0 of a team of `size`. */
enum ending member_lead(struct member *member, const struct region *region, unsigned size);

/* The calling thread's member, if its innermost region in `runtime` runs on phasers. */
struct member *member_in(const struct runtime *runtime);

/* `site` is where the program's call returns to. */
void member_barrier(struct member *member, const void *site);

/* Comes before each task that the thread makes. */
void member_expect_tasks(struct member *member);

#endif
