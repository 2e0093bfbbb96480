#include <phaser.h>
#include <pthread.h>
#ifdef PART_HEADER
#include PART_HEADER
#endif

static void *arrive(void *p)
{
    phaser_arrive(p);
    return NULL;
}

int main(void)
{
    phaser_t *p;
    pthread_t other;
    if (phaser_create(&p, 2, NULL) != 0)
        return 1;
    if (phaser_await_for(p, 0, 1000000, NULL) != PHASER_TIMED_OUT)
        return 2;
    if (pthread_create(&other, NULL, arrive, p) != 0 || phaser_arrive_and_await(p) != 1)
        return 3;
    return phaser_destroy(p) || pthread_join(other, NULL);
}
