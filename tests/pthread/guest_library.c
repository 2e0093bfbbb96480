/* A library whose constructor, which normally runs before a preloaded library's, uses a barrier and
 * never destroys it. It also adds fork handlers that use one. */
#include <pthread.h>
#include <stdlib.h>

enum { ROUNDS = 7 };

static void *run(void *barrier)
{
    for (int round = 0; round < ROUNDS; round++)
        pthread_barrier_wait(barrier);
    return NULL;
}

static void use_a_new_barrier(void)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 1);
    pthread_barrier_destroy(&barrier);
}

__attribute__((constructor)) static void meet(void)
{
    pthread_barrier_t barrier;
    pthread_t thread;
    if (pthread_atfork(use_a_new_barrier, use_a_new_barrier, use_a_new_barrier) != 0 ||
        pthread_barrier_init(&barrier, NULL, 2) != 0 ||
        pthread_create(&thread, NULL, run, &barrier) != 0)
        abort();
    run(&barrier);
    pthread_join(thread, NULL);
}
