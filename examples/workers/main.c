/* Workers join and leave a tree of phasers while it runs.
 *
 * Each group of workers has a child phaser, which counts as one party of the root while it has any.
 * The main thread hires a worker in about every round, and each stays for a few rounds. */
#include <phaser.h>
#include <support.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUPS = 3, WORKERS = 9, LONGEST_STAY = 5, ROUNDS = WORKERS * LONGEST_STAY };

struct worker {
    pthread_t thread;
    phaser_t *group;
    int first_round, rounds;
};

static atomic_int at_work[ROUNDS];
static int expected[ROUNDS];
static int hired;

static bool report(int round, int parties, void *wrong_rounds)
{
    printf("round %2d: %d at work; %d members of the root go on\n", round, at_work[round], parties);
    *(int *)wrong_rounds += at_work[round] != expected[round];
    return parties == 0 && hired == WORKERS; /* an empty tree lives on while more are to come */
}

static void *work(void *argument)
{
    const struct worker *self = argument;
    int round = self->first_round;
    for (int left = self->rounds; left > 0; left--) {
        at_work[round]++;
        round = check(left > 1 ? phaser_arrive_and_await(self->group)
                               : phaser_arrive_and_deregister(self->group));
    }
    return NULL;
}

/* A group whose workers have all arrived takes no more until the next round. The caller must not be
 * a party that this round is waiting for, or it would wait for itself. */
static void hire(struct worker *worker)
{
    worker->first_round = check(phaser_register(worker->group));
    /* The newcomer holds its round open, so the callback cannot be running. */
    hired++;
    for (int i = 0; i < worker->rounds; i++)
        expected[worker->first_round + i]++;
    worker->thread = spawn(work, worker);
}

int main(void)
{
    int wrong_rounds = 0;
    phaser_t *root;
    phaser_t *groups[GROUPS];
    check(phaser_create(&root, 0,
                        &(phaser_options_t){.on_advance = report, .context = &wrong_rounds}));
    for (int i = 0; i < GROUPS; i++)
        check(phaser_create(&groups[i], 0, &(phaser_options_t){.parent = root}));

    struct worker workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i] =
            (struct worker){.group = groups[i % GROUPS], .rounds = 1 + i * 3 % LONGEST_STAY};
        hire(&workers[i]);
        phaser_await(root, workers[i].first_round);
    }

    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i].thread, NULL);
    bool ended = phaser_is_terminated(root);
    for (int i = 0; i < GROUPS; i++)
        check(phaser_destroy(groups[i]));
    check(phaser_destroy(root));
    return ended && wrong_rounds == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
