/* <phaser.h>, first and alone, as strict C99. */
#include <phaser.h>

#include "header.h"

int one_phase_in_c99(void)
{
    phaser_options_t options = {0};
    phaser_t *p;
    if (phaser_create(&p, 1, &options) < 0)
        return -1;
    int phase = phaser_await_until(p, phaser_arrive(p), NULL, NULL);
    return phaser_destroy(p) < 0 ? -1 : phase;
}
