#include "watchdog.h"

#include "clock.h"
#include "rank_map.h"
#include "roll_call.h"

#include <phaser/wrap.h>

#include <stdio.h>
#include <stdlib.h>

enum { HEADLINE_BYTES = 128 };

struct send {
    struct send *next;
    MPI_Request request;
    struct roll_message message;
};

enum closing { OPEN, AWAITING_RANKS, AWAITING_SENDS, AWAITING_OTHERS_SENDS, DRAINED };

struct watchdog {
    const struct channel *channel;
    struct roll_call roll_call;
    struct rank_map map;
    int64_t polled_ns;
    int error; /* MPI's code for the first call that failed */

    struct send *sends; /* in flight, oldest first */
    struct send **end_of_sends;
    MPI_Request receive;
    struct roll_message received;
    enum closing closing;
    MPI_Request barrier;

    char name[PHASER_MAX_NAME + 1];
    char text[HEADLINE_BYTES + RANK_LIST_BYTES]; /* the waiter's stack may be small */
};

static bool succeeds(struct watchdog *self, int error)
{
    if (self->error == MPI_SUCCESS)
        self->error = error;
    return self->error == MPI_SUCCESS;
}

static bool has_completed(struct watchdog *self, MPI_Request *request, MPI_Status *status)
{
    int completed = false;
    return succeeds(self, MPI_Test(request, &completed, status)) && completed;
}

static bool send_message(void *watchdog, int peer, struct roll_message message)
{
    struct watchdog *self = watchdog;
    struct send *send = self->closing <= AWAITING_RANKS ? malloc(sizeof *send) : NULL;
    if (!send)
        return false;
    *send = (struct send){.request = MPI_REQUEST_NULL, .message = message};
    *self->end_of_sends = send;
    self->end_of_sends = &send->next;
    return succeeds(self, MPI_Issend(&send->message, 2, MPI_INT64_T, peer, TAG_ROLL_CALL,
                                     self->channel->comm, &send->request));
}

static void free_completed_sends(struct watchdog *self)
{
    while (self->sends && has_completed(self, &self->sends->request, MPI_STATUS_IGNORE)) {
        struct send *send = self->sends;
        self->sends = send->next;
        free(send);
    }
    if (!self->sends)
        self->end_of_sends = &self->sends;
}

static void receive_messages(struct watchdog *self, int64_t now)
{
    for (;;) {
        if (self->receive == MPI_REQUEST_NULL)
            succeeds(self, MPI_Irecv(&self->received, 2, MPI_INT64_T, MPI_ANY_SOURCE, TAG_ROLL_CALL,
                                     self->channel->comm, &self->receive));
        MPI_Status status;
        if (!has_completed(self, &self->receive, &status))
            return;
        roll_call_receive(&self->roll_call, status.MPI_SOURCE, self->received, now);
    }
}

static void report(struct watchdog *self, const bool *present, int64_t now)
{
    int absent = 0;
    for (int rank = 0; rank < self->map.ranks; rank++)
        absent += !present[rank];
    if (absent == 0)
        return;
    char place[32] = "phaser_mpi_destroy()";
    if (self->closing == OPEN)
        (void)snprintf(place, sizeof place, "phase %d", (int)(self->roll_call.phase & INT32_MAX));
    long long tenths = (now - self->roll_call.since_ns) / (SECOND / 10);
    int length =
        snprintf(self->text, HEADLINE_BYTES, " has waited %lld.%lld s in %s for %d of %d ranks",
                 tenths / 10, tenths % 10, place, absent, self->map.ranks);
    rank_list_write(self->text + length, &self->map, present);
    if (self->name[0])
        phaser_report("watchdog: MPI phaser ", self->name, self->text);
    else
        phaser_report("watchdog: an unnamed MPI phaser", NULL, self->text);
}

int watchdog_open(struct watchdog **out, const struct channel *channel, int64_t limit_ns,
                  const char *name)
{
    struct watchdog *self = *out = calloc(1, sizeof *self);
    if (!self)
        return rank_map_gather(NULL, channel);
    self->channel = channel;
    self->roll_call = (struct roll_call){.rank = channel->rank,
                                         .ranks = channel->ranks,
                                         .limit_ns = limit_ns,
                                         .send = send_message,
                                         .context = self};
    self->end_of_sends = &self->sends;
    self->receive = self->barrier = MPI_REQUEST_NULL;
    (void)snprintf(self->name, sizeof self->name, "%s", name ? name : "");
    return rank_map_gather(&self->map, channel);
}

/* The coarse clock is the cheapest to read, and its ticks are the pace that a roll call needs. */
int watchdog_poll(struct watchdog *self, int64_t phase)
{
    int64_t now = read_clock_ns(CLOCK_MONOTONIC_COARSE);
    if (now == self->polled_ns)
        return self->error;
    self->polled_ns = now;
    receive_messages(self, now);
    free_completed_sends(self);
    const bool *present = roll_call_poll(&self->roll_call, phase, now);
    if (present)
        report(self, present, now);
    return self->error;
}

int watchdog_drain(struct watchdog *self, int64_t phase, bool *done)
{
    if (self->closing == OPEN || (self->closing == AWAITING_SENDS && !self->sends)) {
        succeeds(self, MPI_Ibarrier(self->channel->comm, &self->barrier));
        self->closing++;
    } else if (self->barrier != MPI_REQUEST_NULL &&
               has_completed(self, &self->barrier, MPI_STATUS_IGNORE)) {
        self->closing++;
    }
    if (self->closing == AWAITING_RANKS) {
        watchdog_poll(self, phase);
    } else {
        receive_messages(self, self->polled_ns);
        free_completed_sends(self);
    }
    *done = self->closing == DRAINED;
    return self->error;
}

void watchdog_close(struct watchdog *self)
{
    if (self->receive != MPI_REQUEST_NULL && MPI_Cancel(&self->receive) == MPI_SUCCESS)
        MPI_Wait(&self->receive, MPI_STATUS_IGNORE);
    for (struct send *send = self->sends; send; send = send->next) /* MPI may yet read these */
        if (send->request != MPI_REQUEST_NULL)
            MPI_Request_free(&send->request);
    roll_call_free(&self->roll_call);
    rank_map_free(&self->map);
    free(self);
}
