/* A program that hangs on purpose, to show the watchdog's report. Run it as
 *
 *     PHASER_WATCHDOG=1s example_hang
 *
 * Two solvers take steps together, and write a checkpoint together every fourth step. It has two
 * bugs: the ocean solver loses count, so it goes to the checkpoint a step early, and
 * the monitor's thread returns without leaving. Every wait has a timeout, so the program ends. */
#include <phaser.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define PATIENCE_NS INT64_C(2000000000)

enum { STEPS = 10, CHECKPOINT_EVERY = 4, MONITORED_STEPS = 7, SLIPS_AT = 6 };

static phaser_t *step;
static phaser_t *checkpoint;

struct solver {
    const char *name;
    int slip; /* what it adds to its step count, from step SLIPS_AT on */
    phaser_party_t *stepping;
    phaser_party_t *saving;
};

static int check(int result)
{
    if (result < 0) {
        (void)fprintf(stderr, "hang: %s\n", phaser_strerror(result));
        exit(EXIT_FAILURE);
    }
    return result;
}

static phaser_party_t *join(phaser_t *p, const char *name)
{
    phaser_party_t *party;
    check(phaser_join(p, PHASER_SIGNAL_WAIT, &party));
    check(phaser_party_set_name(party, name));
    return party;
}

/* phaser_next() with a timeout, after which the whole run is called off. */
static bool meet(phaser_party_t *party)
{
    if (phaser_signal(party) >= 0 && phaser_wait_for(party, PATIENCE_NS, NULL) >= 0)
        return true;
    phaser_terminate(step);
    phaser_terminate(checkpoint);
    return false;
}

static void *solve(void *argument)
{
    const struct solver *solver = argument;
    for (int done = 1; done <= STEPS && meet(solver->stepping); done++) {
        int counted = done < SLIPS_AT ? done : done + solver->slip;
        if (counted % CHECKPOINT_EVERY == 0 && !meet(solver->saving))
            break;
    }
    return NULL;
}

static void *monitor(void *party)
{
    for (int done = 0; done < MONITORED_STEPS && meet(party); done++)
        continue;
    return NULL; /* without phaser_leave() */
}

int main(void)
{
    check(phaser_create(&step, 0, &(phaser_options_t){.name = "step"}));
    check(phaser_create(&checkpoint, 0, &(phaser_options_t){.name = "checkpoint"}));
    struct solver solvers[] = {{.name = "atmosphere"}, {.name = "ocean", .slip = 1}};
    for (int i = 0; i < 2; i++) {
        solvers[i].stepping = join(step, solvers[i].name);
        solvers[i].saving = join(checkpoint, solvers[i].name);
    }
    phaser_party_t *monitoring = join(step, "monitor");

    pthread_t threads[3];
    if (pthread_create(&threads[0], NULL, solve, &solvers[0]) != 0 ||
        pthread_create(&threads[1], NULL, solve, &solvers[1]) != 0 ||
        pthread_create(&threads[2], NULL, monitor, monitoring) != 0)
        check(PHASER_SYSTEM_ERROR);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);

    phaser_termination_t end;
    check(phaser_termination(step, &end));
    printf("%s in phase %d\n", end.reason == PHASER_REASON_NONE ? "finished" : "gave up",
           end.phase);
    phaser_destroy(step);
    phaser_destroy(checkpoint);
    return EXIT_SUCCESS;
}
