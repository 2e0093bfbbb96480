/* Replays what Trace.java recorded on the JDK's Phaser. Every result, callback and count must be
 * the same, but for the differences in docs/java.md, which are all in expected_result() and
 * compare_state(). */
#include "core/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PHASERS = 8 };

struct replay {
    phaser_t *tree[MOST_PHASERS];
    int size;
    int seed;
    int last_advance;
    int advances, last_phase, last_parties; /* of on_advance */
    phaser_cancel_t *cancelled;

    /* By Java's account. */
    bool ended;
    int final_phase;

    int line_number;
    char *rest; /* of the line */
};

struct step {
    const char *call;
    phaser_t *phaser;
    int argument;
    const char *java; /* a number, or the name of an exception */
};

static const char *next_word(struct replay *replay)
{
    const char *word = strsep(&replay->rest, " \n");
    REQUIRE(word && *word);
    return word;
}

static int next_number(struct replay *replay)
{
    return (int)strtol(next_word(replay), NULL, 10);
}

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static void compare(const struct replay *replay, const char *what, int ours, int expected)
{
    if (ours != expected)
        ck_abort_msg("seed %d, %s:%d: %s gave %d, and by Java should give %d", replay->seed,
                     TRACE_FILE, replay->line_number, what, ours, expected);
}

static bool note_advance(int phase, int parties, void *context)
{
    struct replay *replay = context;
    replay->last_phase = phase;
    replay->last_parties = parties;
    return ++replay->advances == replay->last_advance;
}

static void clear_tree(struct replay *replay)
{
    for (int i = 0; i < replay->size; i++)
        destroy(replay->tree[i]);
    replay->size = replay->advances = replay->last_phase = replay->last_parties = 0;
    replay->ended = false;
}

static void start_tree(struct replay *replay)
{
    clear_tree(replay);
    replay->seed = next_number(replay);
    int first_phase = next_number(replay);
    replay->last_advance = next_number(replay);
    replay->tree[replay->size++] =
        NEW_PHASER(0, .on_advance = replay->last_advance ? note_advance : NULL, .context = replay);
    jump_to_phase(replay->tree[0], first_phase);
}

static int perform(struct replay *replay, const struct step *step)
{
    phaser_t *p = step->phaser;
    int argument = step->argument;
    if (same(step->call, "create")) {
        REQUIRE(replay->size < MOST_PHASERS);
        const phaser_options_t options = {.parent = p};
        int result = phaser_create(&replay->tree[replay->size], argument, &options);
        replay->size += result == 0;
        return result;
    }
    if (same(step->call, "register"))
        return argument == 1 ? phaser_register(p) : phaser_bulk_register(p, argument);
    if (same(step->call, "arrive"))
        return phaser_arrive(p);
    if (same(step->call, "bulk_arrive"))
        return phaser_bulk_arrive(p, argument);
    if (same(step->call, "deregister"))
        return phaser_arrive_and_deregister(p);
    if (same(step->call, "barrier"))
        return phaser_arrive_and_await(p);
    if (same(step->call, "await"))
        return phaser_await(p, argument);
    if (same(step->call, "poll"))
        return phaser_await_for(p, argument, 0, NULL);
    if (same(step->call, "interrupted"))
        return phaser_await_until(p, argument, NULL, replay->cancelled);
    REQUIRE(same(step->call, "terminate"));
    return phaser_terminate(p);
}

static void compare_state(struct replay *replay, const struct step *step)
{
    compare(replay, "the number of advances", replay->advances, next_number(replay));
    compare(replay, "on_advance's phase", replay->last_phase, next_number(replay));
    compare(replay, "on_advance's parties", replay->last_parties, next_number(replay));
    for (int i = 0; i < replay->size; i++) {
        const phaser_t *p = replay->tree[i];
        int phase = next_number(replay);
        if (phase < 0 && !replay->ended) {
            /* Java counts an advance that terminates as a completed phase. */
            unsigned advanced = !same(step->call, "terminate");
            replay->final_phase = (int)(((unsigned)phase - advanced) & LAST_PHASE);
            replay->ended = true;
        }
        compare(replay, "phase", phaser_phase(p), phase < 0 ? PHASER_TERMINATED : phase);
        compare(replay, "is_terminated", phaser_is_terminated(p), phase < 0);
        compare(replay, "termination", termination_of(p).phase,
                phase < 0 ? replay->final_phase : phase);
        compare(replay, "registered_parties", phaser_registered_parties(p), next_number(replay));
        compare(replay, "arrived_parties", phaser_arrived_parties(p), next_number(replay));
        compare(replay, "unarrived_parties", phaser_unarrived_parties(p), next_number(replay));
    }
}

static int expected_result(const struct replay *replay, const struct step *step)
{
    bool adds = same(step->call, "register") || same(step->call, "create");
    bool waits =
        same(step->call, "await") || same(step->call, "poll") || same(step->call, "interrupted");
    if (same(step->java, "TimeoutException"))
        return PHASER_TIMED_OUT;
    if (same(step->java, "InterruptedException"))
        return PHASER_CANCELLED;
    if (same(step->java, "IllegalArgumentException"))
        return step->argument < 0 ? PHASER_INVALID : PHASER_TOO_MANY_PARTIES;
    if (same(step->java, "IllegalStateException")) {
        if (adds && replay->ended && step->argument <= PHASER_MAX_PARTIES)
            return PHASER_TERMINATED; /* it comes before a lack of room */
        return adds ? PHASER_TOO_MANY_PARTIES : PHASER_NOT_REGISTERED;
    }
    char *end;
    int java = (int)strtol(step->java, &end, 10);
    REQUIRE(*end == '\0');
    if (waits && step->argument < 0)
        return java;
    /* All who wait for a phase agree: a slow waiter gets a phase, and the last arriver the end. */
    if (waits && replay->ended) {
        unsigned ago = ((unsigned)replay->final_phase - (unsigned)step->argument) & LAST_PHASE;
        return ago > 0 && ago < LAST_PHASE / 2 ? replay->final_phase : PHASER_TERMINATED;
    }
    return java < 0 || (same(step->call, "barrier") && replay->ended) ? PHASER_TERMINATED : java;
}

START_TEST(random_calls_on_random_trees_do_what_they_do_in_java)
{
    struct replay replay = {.cancelled = new_token()};
    ck_assert_int_eq(phaser_cancel_request(replay.cancelled), 0);
    FILE *trace = fopen(TRACE_FILE, "r");
    ck_assert_ptr_nonnull(trace);
    for (char line[1024]; (replay.rest = fgets(line, sizeof line, trace));) {
        replay.line_number++;
        struct step step = {.call = next_word(&replay)};
        if (same(step.call, "tree")) {
            start_tree(&replay);
            continue;
        }
        step.phaser = replay.tree[next_number(&replay)];
        step.argument = next_number(&replay);
        step.java = next_word(&replay);
        int result = perform(&replay, &step);
        compare_state(&replay, &step);
        compare(&replay, step.call, result, expected_result(&replay, &step));
    }
    ck_assert_int_eq(replay.seed, SEEDS - 1);
    clear_tree(&replay);
    ck_assert_int_eq(phaser_cancel_destroy(replay.cancelled), 0);
    ck_assert_int_eq(fclose(trace), 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, random_calls_on_random_trees_do_what_they_do_in_java);
}
