#include "field/tour.h"

#include <phaser.h>

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BRIEFLY_NS = 1000000 };

static bool give_up_waits(phaser_t *p)
{
    phaser_cancel_t *token;
    return phaser_cancel_create(&token) == 0 &&
           phaser_await_for(p, 0, BRIEFLY_NS, token) == PHASER_TIMED_OUT &&
           phaser_cancel_request(token) == 0 &&
           phaser_await_until(p, 0, NULL, token) == PHASER_CANCELLED &&
           phaser_cancel_destroy(token) == 0;
}

static bool reduce(phaser_party_t **parties)
{
    double sums[2] = {1, 2};
    return phaser_party_set_name(parties[0], "guide") == 0 &&
           phaser_contribute(parties[0], sums, sums, 1, PHASER_DOUBLE, PHASER_SUM) == 0 &&
           phaser_abstain(parties[1]) == 0 &&
           phaser_allreduce(parties[2], sums + 1, sums + 1, 1, PHASER_DOUBLE, PHASER_SUM) == 1 &&
           phaser_wait(parties[0]) == 1 && sums[0] == 3 && sums[1] == 3;
}

bool take_tour(int notices)
{
    phaser_t *p;
    phaser_party_t *parties[3];
    char text[256];
    int fd = eventfd(0, EFD_NONBLOCK);
    bool right = phaser_create_tree(&p, 3, parties, &(phaser_shape_t){.fan_in = 2}, NULL) == 0 &&
                 give_up_waits(p) && phaser_notify_fd(p, 0, fd, NULL) == 0 &&
                 phaser_describe(p, text, sizeof text) > 0 && reduce(parties);
    for (int i = 0; right && i < notices; i++)
        right = phaser_notify_fd(p, 0, fd, NULL) == 0;
    eventfd_t fired = 0;
    syscall(SYS_read, fd, &fired, sizeof fired);
    syscall(SYS_close, fd);
    return right && fired == (eventfd_t)notices + 1 && phaser_terminate(p) == 0 &&
           phaser_destroy(p) == 0;
}
