#include <phaser.h>
#ifdef PART_HEADER
#include PART_HEADER
#endif

int main(void)
{
    phaser_t *p;
    if (phaser_create(&p, 2, NULL) != 0 || phaser_arrive(p) != 0)
        return 1;
    if (phaser_await_for(p, 0, 1000000, NULL) != PHASER_TIMED_OUT)
        return 2;
    if (phaser_arrive_and_await(p) != 1)
        return 3;
    return phaser_destroy(p);
}
