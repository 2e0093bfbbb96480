/* A program that is all start-up and exit. `bench_short_program N` has N threads meet once at a
 * pthread barrier, and with 0 it uses no barrier. It links neither the harness nor libphaser. */
#include <pthread.h>
#include <stdlib.h>

enum { MAX_THREADS = 64 };

static pthread_barrier_t barrier;

static void *meet(void *unused)
{
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_THREADS];
    unsigned count = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    if (count == 0)
        return EXIT_SUCCESS;
    if (count > MAX_THREADS || pthread_barrier_init(&barrier, NULL, count) != 0)
        return EXIT_FAILURE;
    for (unsigned i = 1; i < count; i++)
        if (pthread_create(&threads[i], NULL, meet, NULL) != 0)
            return EXIT_FAILURE;
    meet(NULL);
    for (unsigned i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return pthread_barrier_destroy(&barrier);
}
