/* Every way to arrive and to wait, picked at random. */
#include "soak.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { LONGEST_TIMEOUT_NS = 300000 }; /* on both sides of the default spin budget */

static int wait_plainly(struct actor *self, int phase)
{
    note(self, "waiting", phase);
    return self->party ? phaser_wait(self->party) : phaser_await(self->phaser, phase);
}

static int wait_with_timeouts(struct actor *self, int phase)
{
    note(self, "waiting with timeouts", phase);
    int result = PHASER_TIMED_OUT;
    for (int64_t ns = 0; result == PHASER_TIMED_OUT; ns = pick(&self->random, LONGEST_TIMEOUT_NS))
        result = self->party ? phaser_wait_for(self->party, ns, NULL)
                             : phaser_await_for(self->phaser, phase, ns, NULL);
    return result;
}

static void offer_token(struct actor *self, phaser_cancel_t *token)
{
    if (self->round->layout == PROCESSES)
        return;
    pthread_mutex_lock(&self->round->lock);
    self->token = token;
    pthread_mutex_unlock(&self->round->lock);
}

static int wait_with_token(struct actor *self, int phase)
{
    note(self, "waiting with a token", phase);
    phaser_cancel_t *token;
    EXPECT_EQUAL(phaser_cancel_create(&token), 0);
    offer_token(self, token);
    int result = self->party ? phaser_wait_until(self->party, NULL, token)
                             : phaser_await_until(self->phaser, phase, NULL, token);
    EXPECT(result != PHASER_CANCELLED || phaser_cancel_requested(token));
    offer_token(self, NULL);
    EXPECT_EQUAL(phaser_cancel_destroy(token), 0);
    return result == PHASER_CANCELLED ? wait_plainly(self, phase) : result;
}

struct inbox {
    sem_t posted;
    int calls, result;
};

static void deliver(int result, void *context)
{
    struct inbox *inbox = context;
    inbox->calls++;
    inbox->result = result;
    sem_post(&inbox->posted);
}

/* After a notice, a poll must find the phase over. It also moves a handle on. */
static int poll_once(struct actor *self, int phase)
{
    return self->party ? phaser_wait_for(self->party, 0, NULL)
                       : phaser_await_for(self->phaser, phase, 0, NULL);
}

static int wait_for_callback(struct actor *self, int phase)
{
    note(self, "waiting for a notice", phase);
    struct inbox inbox = {.calls = 0};
    phaser_notice_t *notice;
    sem_init(&inbox.posted, 0, 0);
    EXPECT_EQUAL(phaser_notify(self->phaser, phase, deliver, &inbox, &notice), 0);
    if (pick(&self->random, 2))
        EXPECT_EQUAL(sem_wait(&inbox.posted), 0);
    int fired = phaser_notice_withdraw(notice);
    int result = fired ? poll_once(self, phase) : wait_plainly(self, phase);
    EXPECT_EQUAL(inbox.calls, fired);
    EXPECT(!fired || (inbox.result < 0) == (result < 0));
    sem_destroy(&inbox.posted);
    return result;
}

static int wait_for_descriptor(struct actor *self, int phase)
{
    note(self, "waiting for an eventfd", phase);
    int fd = eventfd(0, EFD_CLOEXEC);
    eventfd_t count = 0;
    phaser_notice_t *notice;
    EXPECT_EQUAL(phaser_notify_fd(self->phaser, phase, fd, &notice), 0);
    EXPECT(eventfd_read(fd, &count) == 0 && count == 1);
    EXPECT_EQUAL(phaser_notice_withdraw(notice), 1);
    close(fd);
    return poll_once(self, phase);
}

int wait_somehow(struct actor *self, int phase)
{
    static int (*const ways[])(struct actor *, int) = {
        wait_plainly, wait_with_timeouts, wait_with_token, wait_for_callback, wait_for_descriptor};
    enum { WAYS = sizeof ways / sizeof *ways, NOTICES = 2 };
    return ways[pick(&self->random, is_shared(self->round) ? WAYS - NOTICES : WAYS)](self, phase);
}

static int elect(struct actor *self, int phase)
{
    bool elected = false;
    int result = phaser_arrive_and_elect(self->phaser, &elected);
    if (elected && phase < MOST_PHASES)
        EXPECT_EQUAL(
            atomic_fetch_add_explicit(&self->round->elected[phase], 1, memory_order_relaxed), 0);
    return result;
}

int pass_somehow(struct actor *self, int phase)
{
    note(self, "at the barrier", phase);
    int way = pick(&self->random, 4);
    if (way >= 2) {
        int arrived = self->party ? phaser_signal(self->party) : phaser_arrive(self->phaser);
        EXPECT(arrived == phase || arrived == PHASER_TERMINATED);
        return arrived < 0 ? arrived : wait_somehow(self, phase);
    }
    if (self->party)
        return phaser_next(self->party);
    return way == 0 ? elect(self, phase) : phaser_arrive_and_await(self->phaser);
}
