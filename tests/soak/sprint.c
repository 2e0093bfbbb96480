/* A round of phasers that live for one phase. One party destroys each as soon as its own wait has
 * returned, while the others are still on their way out. */
#include "soak.h"

enum { LAPS = 100, MOST_RUNNERS = 8 };

enum kind { PLAIN, WITH_CALLBACK, CHILDREN, REDUCING_TREE, KINDS };

struct lap {
    enum kind kind;
    int destroyer;
    phaser_t *root;
    phaser_t *phasers[MOST_RUNNERS];
    phaser_party_t *handles[MOST_RUNNERS];
};

struct sprint {
    int runners;
    _Atomic int started;
    struct lap laps[LAPS];
};

static bool terminate(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    return true;
}

static void lay_out(struct lap *lap, int runners, uint64_t *random)
{
    lap->kind = (enum kind)pick(random, KINDS);
    lap->destroyer = pick(random, runners);
    phaser_options_t options = {
        .wait_policy = pick(random, 2) ? PHASER_POLICY_ADAPTIVE : PHASER_POLICY_PASSIVE,
        .on_advance = lap->kind == WITH_CALLBACK ? terminate : NULL,
    };
    if (lap->kind == REDUCING_TREE) {
        phaser_shape_t pairs = {.fan_in = 2};
        EXPECT_EQUAL(phaser_create_tree(&lap->root, runners, lap->handles, &pairs, &options), 0);
        return;
    }
    EXPECT_EQUAL(phaser_create(&lap->root, lap->kind == CHILDREN ? 0 : runners, &options), 0);
    for (int i = 0; i < runners; i++) {
        lap->phasers[i] = lap->root;
        if (lap->kind == CHILDREN)
            EXPECT_EQUAL(
                phaser_create(&lap->phasers[i], 1, &(phaser_options_t){.parent = lap->root}), 0);
    }
}

static void run_lap(const struct lap *lap, int index, int runners)
{
    if (lap->kind == REDUCING_TREE) {
        int32_t sum = 1;
        EXPECT_EQUAL(phaser_allreduce(lap->handles[index], &sum, &sum, 1, PHASER_INT32, PHASER_SUM),
                     1);
        EXPECT_EQUAL(sum, runners);
    } else {
        EXPECT_EQUAL(phaser_arrive_and_await(lap->phasers[index]),
                     lap->kind == WITH_CALLBACK ? PHASER_TERMINATED : 1);
    }
    if (index == lap->destroyer)
        EXPECT_EQUAL(phaser_destroy(lap->root), 0);
    if (lap->kind == CHILDREN)
        EXPECT_EQUAL(phaser_destroy(lap->phasers[index]), 0);
}

static void *run_laps(void *context)
{
    struct sprint *sprint = context;
    int index = atomic_fetch_add(&sprint->started, 1);
    for (int i = 0; i < LAPS; i++) {
        run_lap(&sprint->laps[i], index, sprint->runners);
        count_progress();
    }
    return NULL;
}

void run_sprint(uint64_t seed)
{
    pthread_t threads[MOST_RUNNERS];
    int runners = 2 + pick(&seed, MOST_RUNNERS - 1);
    struct sprint sprint = {.runners = runners};
    for (int i = 0; i < LAPS; i++)
        lay_out(&sprint.laps[i], runners, &seed);
    for (int i = 0; i < runners; i++)
        EXPECT_EQUAL(pthread_create(&threads[i], NULL, run_laps, &sprint), 0);
    for (int i = 0; i < runners; i++)
        pthread_join(threads[i], NULL);
}
