/* An unmodified program. It prints the address of its barrier, and exits with 0 if each round had
 * one serial thread. With an argument, its second thread first waits for a byte of input. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef OLD_VERSION
__asm__(".symver pthread_barrier_init, pthread_barrier_init@" OLD_VERSION);
__asm__(".symver pthread_barrier_wait, pthread_barrier_wait@" OLD_VERSION);
__asm__(".symver pthread_barrier_destroy, pthread_barrier_destroy@" OLD_VERSION);
#endif

#ifdef WITH_CORE
#include <phaser.h>
#endif

enum { ROUNDS = 25 };

static pthread_barrier_t barrier;
static int serials;

static void *run(void *late)
{
    if (late)
        (void)getchar();
    for (int round = 0; round < ROUNDS; round++)
        if (pthread_barrier_wait(&barrier) != 0)
            serials++;
    return NULL;
}

int main(int argc, char **argv)
{
    printf("%p\n", (void *)&barrier);
    (void)fflush(stdout);
#ifdef WITH_CORE
    static phaser_t *own;
    if (phaser_create(&own, 1, &(phaser_options_t){.name = "own"}) != 0 || phaser_arrive(own) < 0)
        return 1;
#endif
    pthread_t thread;
    if (pthread_barrier_init(&barrier, NULL, 2) != 0 ||
        pthread_create(&thread, NULL, run, argc > 1 ? argv[1] : NULL) != 0)
        return 1;
    run(NULL);
    pthread_join(thread, NULL);
    int status = 0;
    if (getenv("GUEST_FORKS")) {
        if (fork() == 0)
            _exit(EXIT_SUCCESS);
        wait(&status);
    }
    return pthread_barrier_destroy(&barrier) != 0 || serials != ROUNDS || status != 0;
}
