/* Two threads move the same number of particles, but one has most of the collisions. The other
 * spends much of its time waiting. See docs/diagnosis.md. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>

enum { STEPS = 2000, PARTICLES = 2000 };

struct region {
    int collisions;
    double speed[PARTICLES];
};

static pthread_barrier_t barrier;

static void stir(struct region *region, int count)
{
    for (int i = 0; i < count; i++)
        region->speed[i % PARTICLES] = cos(region->speed[i % PARTICLES]);
}

static void *simulate(void *own)
{
    struct region *region = own;
    for (int step = 0; step < STEPS; step++) {
        stir(region, PARTICLES);
        pthread_barrier_wait(&barrier); /* all have moved */
        stir(region, region->collisions);
        pthread_barrier_wait(&barrier); /* all have collided */
    }
    return NULL;
}

int main(void)
{
    static struct region sparse = {.collisions = 1000};
    static struct region dense = {.collisions = 9000};
    pthread_t other;
    if (pthread_barrier_init(&barrier, NULL, 2) || pthread_create(&other, NULL, simulate, &dense))
        return 1;
    simulate(&sparse);
    printf("%d steps\n", STEPS);
    return pthread_join(other, NULL);
}
