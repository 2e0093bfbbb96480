/* Plans a round from its seed, runs its actors, and checks how it ended. */
#include "soak.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USUAL_TEAM = 10,
    CROWD_EVERY = 24,
    LONGEST_SPIN_NS = 100000, /* set for active waiting, as teams outnumber the CPUs */
    MOST_LEAD = 4,
    REDUCE_BYTES = 1 << 20
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier): tells whether its runtime is present */
__attribute__((weak)) void __tsan_acquire(void *address);

static _Atomic(struct round *) current;

static bool do_nothing(void *context)
{
    (void)context;
    return false;
}

static void plan_options(struct round *round, uint64_t *random)
{
    phaser_options_t *options = &round->options;
    options->context = round;
    options->wait_policy = (phaser_wait_policy_t)pick(random, PHASER_POLICY_PASSIVE + 1);
    if (options->wait_policy == PHASER_POLICY_ACTIVE || pick(random, 4) == 0)
        options->spin_ns = 1 + pick(random, LONGEST_SPIN_NS);
    if (round->ending == BY_CALLBACK || pick(random, 3) == 0)
        options->on_advance = check_advance;
    options->progress = pick(random, 8) == 0 ? do_nothing : NULL;
    options->max_lead = pick(random, 2) ? 1 + pick(random, MOST_LEAD) : 0;
    options->statistics = pick(random, 4) == 0;
    if (is_shared(round)) {
        options->max_handles = 2 * MOST_ACTORS;
        options->max_reduce_bytes = REDUCE_BYTES;
    }
}

/* The first actor is always a full party, and the last is the meddler if one is needed. */
static void plan_actors(struct round *round, uint64_t *random)
{
    int roles = 1 + pick(random, ROLES); /* so that the plain mixes get rounds of their own */
    round->actor_count = 2 + pick(random, pick(random, CROWD_EVERY) ? USUAL_TEAM : MOST_ACTORS - 1);
    for (int i = 0; i < round->actor_count; i++) {
        struct actor *actor = &round->actors[i];
        actor->round = round;
        actor->index = i;
        actor->random = round->seed * MOST_ACTORS + (uint64_t)i;
        actor->role = (enum role)pick(random, i == 0 && roles > MEMBER ? MEMBER + 1 : roles);
        if (i == 0 && round->layout == BUILT)
            actor->role = MEMBER;
        if (i == round->actor_count - 1 && round->ending == BY_REQUEST)
            actor->role = MEDDLER;
        round->weight += actor->role == MEMBER ? i + 1 : 0;
    }
}

static void plan(struct round *round, uint64_t *random)
{
    static const enum layout layouts[] = {FLAT,  FLAT,  FLAT,   TIERED,   TIERED,   TIERED,
                                          BUILT, BUILT, SHARED, ATTACHED, PROCESSES};
    round->layout = layouts[pick(random, sizeof layouts / sizeof *layouts)];
    /* ThreadSanitizer goes by address, and takes two mappings of one word for two words. */
    if (round->layout == ATTACHED && __tsan_acquire)
        round->layout = SHARED;
    round->ending = (enum ending)pick(random, ENDINGS);
    round->phases = 1 + pick(random, MOST_PHASES);
    round->last_phase = pick(random, round->phases);
    round->node_count = round->layout == TIERED ? 2 + pick(random, MOST_NODES - 1) : 1;
    (void)snprintf(round->name, sizeof round->name, "phaser-soak-%d", (int)getpid());
    plan_options(round, random);
    plan_actors(round, random);
}

static void build_tree(struct round *round, uint64_t *random)
{
    phaser_party_t *handles[MOST_ACTORS];
    int members = 0;
    for (int i = 0; i < round->actor_count; i++)
        members += round->actors[i].role == MEMBER;
    phaser_shape_t shape = {.fan_in = 2 + pick(random, 3)};
    EXPECT_EQUAL(phaser_create_tree(round->nodes, members, handles, &shape, &round->options), 0);
    for (int i = 0; i < round->actor_count; i++)
        if (round->actors[i].role == MEMBER)
            round->actors[i].party = handles[--members];
}

static void share(struct round *round, uint64_t *random)
{
    if (pick(random, 2)) {
        EXPECT_EQUAL(phaser_open(round->nodes, round->name, 0, &round->options), 0);
        return;
    }
    round->memory_size = phaser_memory_size(&round->options);
    round->memory = map_shared(round->memory_size);
    EXPECT_EQUAL(phaser_place(round->nodes, round->memory, round->memory_size, 0, &round->options),
                 0);
}

static void set_up(struct round *round, uint64_t *random)
{
    if (round->layout == BUILT)
        build_tree(round, random);
    else if (is_shared(round))
        share(round, random);
    else
        EXPECT_EQUAL(phaser_create(round->nodes, 0, &round->options), 0);
    for (int i = 1; i < round->node_count; i++) {
        phaser_options_t options = {.parent = round->nodes[pick(random, i)]};
        EXPECT_EQUAL(phaser_create(&round->nodes[i], 0, &options), 0);
    }
    for (int i = 0; i < round->actor_count; i++)
        round->actors[i].phaser = round->nodes[pick(random, round->node_count)];

    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, round->layout == PROCESSES);
    pthread_barrier_init(&round->start, &shared, (unsigned)round->actor_count + 1);
    pthread_barrierattr_destroy(&shared);
    pthread_mutex_init(&round->lock, NULL);
}

/* Everyone has attached by the start, so a later failure leaves no name behind. */
static void start(struct round *round)
{
    pthread_barrier_wait(&round->start);
    if (is_shared(round) && !round->memory)
        EXPECT_EQUAL(phaser_unlink(round->name), 0);
}

static void run_threads(struct round *round)
{
    pthread_t threads[MOST_ACTORS];
    int count = round->actor_count;
    for (int i = 0; i < count; i++)
        EXPECT_EQUAL(pthread_create(&threads[i], NULL, act, &round->actors[i]), 0);
    start(round);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_processes(struct round *round)
{
    for (int i = 0; i < round->actor_count; i++) {
        pid_t child = fork();
        EXPECT(child >= 0);
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            act(&round->actors[i]);
            _exit(0);
        }
    }
    start(round);
    for (int i = 0, status; i < round->actor_count; i++)
        EXPECT(wait(&status) > 0 && status == 0);
}

static void check_ending(const struct round *round)
{
    phaser_termination_t end;
    EXPECT_EQUAL(phaser_termination(round->nodes[0], &end), 0);
    if (round->ending == BY_CALLBACK) {
        EXPECT_EQUAL(end.reason, PHASER_REASON_CALLBACK);
        EXPECT_EQUAL(end.phase, round->last_phase);
    } else if (end.reason == PHASER_REASON_REQUESTED) {
        EXPECT(round->ending == BY_REQUEST && end.code == round->last_phase);
        EXPECT(end.phase >= round->last_phase);
    } else {
        EXPECT_EQUAL(end.reason,
                     round->options.on_advance ? PHASER_REASON_CALLBACK : PHASER_REASON_NO_PARTIES);
        EXPECT(end.phase >= round->phases);
        for (int i = 0; i < round->node_count; i++)
            EXPECT_EQUAL(phaser_registered_parties(round->nodes[i]), 0);
    }
    for (int i = 0; i < round->actor_count; i++) {
        const struct actor *actor = &round->actors[i];
        if (actor->role <= MEMBER || actor->role == CONSUMER)
            EXPECT_EQUAL(actor->completed, end.phase < round->phases ? end.phase : round->phases);
    }
}

void run_round(uint64_t seed)
{
    struct round *round = map_shared(sizeof *round);
    uint64_t random = round->seed = seed;
    plan(round, &random);
    set_up(round, &random);
    atomic_store(&current, round);
    (round->layout == PROCESSES ? run_processes : run_threads)(round);
    check_ending(round);
    atomic_store(&current, NULL);

    for (int left = round->node_count; left > 0; left--) {
        int victim = pick(&random, left);
        EXPECT_EQUAL(phaser_destroy(round->nodes[victim]), 0);
        round->nodes[victim] = round->nodes[left - 1];
    }
    pthread_barrier_destroy(&round->start);
    pthread_mutex_destroy(&round->lock);
    if (round->memory)
        munmap(round->memory, round->memory_size);
    munmap(round, sizeof *round);
}

void dump_round(void)
{
    static const char *const layouts[] = {"flat",   "tiered",   "built",
                                          "shared", "attached", "processes"};
    static const char *const endings[] = {"leaving", "callback", "request"};
    static const char *const roles[] = {"anonymous", "member",  "producer",
                                        "consumer",  "visitor", "meddler"};
    static char text[1 << 16];
    struct round *round = atomic_load(&current);
    if (!round)
        return;
    const phaser_options_t *options = &round->options;
    printf("%s, %d phasers, %d phases, ends by %s (phase %d), policy %d, spin %" PRId64
           " ns, max_lead %d, on_advance %d, progress %d\n",
           layouts[round->layout], round->node_count, round->phases, endings[round->ending],
           round->last_phase, (int)options->wait_policy, options->spin_ns, options->max_lead,
           options->on_advance != NULL, options->progress != NULL);
    for (int i = 0; i < round->actor_count; i++) {
        struct actor *actor = &round->actors[i];
        const char *doing = atomic_load(&actor->doing);
        printf("  actor %d, %s: %s, phase %d\n", i, roles[actor->role], doing ? doing : "unborn",
               atomic_load(&actor->phase));
    }
    if (phaser_describe(round->nodes[0], text, sizeof text) >= 0)
        puts(text);
}
