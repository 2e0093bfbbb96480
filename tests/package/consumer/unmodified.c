/* A program that knows nothing of libphaser, for the two drop-ins. */
#include <omp.h>
#include <pthread.h>

/* The drop-in hands this kind to glibc, whose functions it must find. */
static int use_shared_barrier(void)
{
    pthread_barrierattr_t shared;
    pthread_barrier_t barrier;
    return pthread_barrierattr_init(&shared) ||
           pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED) ||
           pthread_barrier_init(&barrier, &shared, 1) || pthread_barrier_wait(&barrier) == 0 ||
           pthread_barrier_destroy(&barrier);
}

int main(void)
{
    pthread_barrier_t barrier;
    if (use_shared_barrier() != 0 || pthread_barrier_init(&barrier, NULL, 2) != 0)
        return 1;
    int elected = 0;
    omp_set_dynamic(0);
    for (int region = 0; region < 10; region++) {
#pragma omp parallel num_threads(2) reduction(+ : elected)
        elected += pthread_barrier_wait(&barrier) != 0;
    }
    return elected != 10 || pthread_barrier_destroy(&barrier);
}
