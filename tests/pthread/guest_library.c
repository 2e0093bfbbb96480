/* A library whose constructor, which runs before a preloaded library's, uses a barrier and never
 * destroys it. */
#include <pthread.h>
#include <stdlib.h>

enum { ROUNDS = 7 };

static void *run(void *barrier)
{
    for (int round = 0; round < ROUNDS; round++)
        pthread_barrier_wait(barrier);
    return NULL;
}

__attribute__((constructor)) static void meet(void)
{
    pthread_barrier_t barrier;
    pthread_t thread;
    if (pthread_barrier_init(&barrier, NULL, 2) != 0 ||
        pthread_create(&thread, NULL, run, &barrier) != 0)
        abort();
    run(&barrier);
    pthread_join(thread, NULL);
}
