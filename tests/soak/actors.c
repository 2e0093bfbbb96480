/* What each role does in a round. */
#include "soak.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { DAWDLE_EVERY = 64, LONGEST_DAWDLE_US = 400, MOST_VISITING = 3 };

/* Lateness is part of the load: it takes the others past spinning, into sleep. */
static void dawdle(struct actor *self)
{
    int dice = pick(&self->random, DAWDLE_EVERY);
    if (dice == 0)
        usleep((useconds_t)pick(&self->random, LONGEST_DAWDLE_US));
    else if (dice == 1)
        sched_yield();
}

/* Checks the result of a wait for `phase`. Returns false if the tree has ended. */
static bool completes(struct actor *self, int phase, int result)
{
    if (result == PHASER_TERMINATED)
        return false;
    EXPECT_EQUAL(result, phase + 1);
    check_stamps(self->round, phase);
    self->completed++;
    return true;
}

static void leave(struct actor *self, int phase)
{
    note(self, "leaving", phase);
    int result =
        self->party ? phaser_leave(self->party) : phaser_arrive_and_deregister(self->phaser);
    EXPECT(self->party ? result == 0 : result == phase || result == PHASER_TERMINATED);
    self->party = NULL;
}

/* One phase of a party that the phase is waiting for. */
static bool take_part(struct actor *self, int phase)
{
    dawdle(self);
    int current = phaser_phase(self->phaser);
    EXPECT(current == phase || current == PHASER_TERMINATED);
    if (!self->party || reduction_length(self->round, phase) == 0)
        return completes(self, phase, pass_somehow(self, phase));
    if (self->role == MEMBER)
        return completes(self, phase, reduce(self, phase));
    int signalled = phaser_abstain(self->party);
    return completes(self, phase, signalled < 0 ? signalled : wait_somehow(self, phase));
}

static void work(struct actor *self)
{
    int phase = 0;
    for (; phase < self->round->phases; phase++) {
        stamp(self, phase);
        if (!take_part(self, phase))
            break;
        count_progress();
    }
    leave(self, phase);
}

static void produce(struct actor *self)
{
    int phase = 0;
    for (; phase < self->round->phases; phase++) {
        dawdle(self);
        stamp(self, phase);
        note(self, "signalling", phase);
        int result = phaser_signal(self->party);
        if (result == PHASER_TERMINATED)
            break;
        EXPECT_EQUAL(result, phase);
    }
    leave(self, phase);
}

static void consume(struct actor *self)
{
    int phase = 0;
    for (; phase < self->round->phases; phase++) {
        dawdle(self);
        /* Its wait moves it on, which lets a producer reuse the slot two waits later. */
        if (!completes(self, phase, wait_somehow(self, phase)))
            break;
        count_progress();
    }
    leave(self, phase);
}

/* Brings in several anonymous parties, and sends all but one away again. */
static int register_with_company(struct actor *self)
{
    int company = pick(&self->random, MOST_VISITING);
    int phase = phaser_bulk_register(self->phaser, 1 + company);
    for (; company > 0 && phase >= 0; company--)
        leave(self, phase);
    return phase;
}

/* Returns the phase in which it left, or an error. */
static int visit_once(struct actor *self)
{
    note(self, "registering", -1);
    int phase = pick(&self->random, 2)
                    ? register_with_company(self)
                    : phaser_join(self->phaser, PHASER_SIGNAL_WAIT, &self->party);
    if (phase < 0)
        return phase;
    for (int stay = pick(&self->random, MOST_VISITING); stay > 0 && take_part(self, phase); stay--)
        phase++;
    leave(self, phase);
    return phase;
}

static void visit(struct actor *self)
{
    struct round *round = self->round;
    int phase = 0;
    while (phase >= 0 && phase < round->phases) {
        phaser_t *own = NULL;
        if (!is_shared(round)) {
            self->phaser = round->nodes[pick(&self->random, round->node_count)];
            if (round->layout != FLAT && pick(&self->random, 2)) {
                EXPECT_EQUAL(phaser_create(&own, 0, &(phaser_options_t){.parent = self->phaser}),
                             0);
                self->phaser = own;
            }
        }
        phase = visit_once(self);
        if (own)
            EXPECT_EQUAL(phaser_destroy(own), 0);
        usleep(1); /* or it could take a whole time slice from those whom the phase waits for */
    }
    EXPECT(phase >= PHASER_TERMINATED);
}

static void cancel_a_wait(struct actor *self)
{
    struct round *round = self->round;
    if (round->layout == PROCESSES)
        return;
    pthread_mutex_lock(&round->lock);
    phaser_cancel_t *token = round->actors[pick(&self->random, round->actor_count)].token;
    if (token)
        EXPECT_EQUAL(phaser_cancel_request(token), 0);
    pthread_mutex_unlock(&round->lock);
}

static void ask_questions(struct actor *self)
{
    enum { MOST_PARTIES = MOST_ACTORS * MOST_VISITING + MOST_NODES };
    char text[2048];
    size_t size = 1 + (size_t)pick(&self->random, sizeof text);
    int length = phaser_describe(self->phaser, text, size);
    EXPECT(length > 0 && strlen(text) < size && strlen(text) <= (size_t)length);
    EXPECT_EQUAL(phaser_dead_peers(self->phaser, NULL, 0), 0);
    EXPECT((unsigned)phaser_registered_parties(self->phaser) <= MOST_PARTIES);
    EXPECT((unsigned)phaser_arrived_parties(self->phaser) <= MOST_PARTIES);
    EXPECT((unsigned)phaser_unarrived_parties(self->phaser) <= MOST_PARTIES);
}

static void meddle(struct actor *self)
{
    const struct round *round = self->round;
    for (int before = 0, phase; (phase = phaser_phase(self->phaser)) >= 0; before = phase) {
        note(self, "meddling", phase);
        EXPECT(phase >= before);
        cancel_a_wait(self);
        ask_questions(self);
        if (round->ending == BY_REQUEST && phase >= round->last_phase)
            EXPECT_EQUAL(phaser_terminate_with(self->phaser, round->last_phase), 0);
        usleep((useconds_t)pick(&self->random, LONGEST_DAWDLE_US));
    }
}

static void enrol(struct actor *self)
{
    static const phaser_mode_t modes[] = {[MEMBER] = PHASER_SIGNAL_WAIT,
                                          [PRODUCER] = PHASER_SIGNAL_ONLY,
                                          [CONSUMER] = PHASER_WAIT_ONLY};
    if (self->role == ANONYMOUS)
        EXPECT_EQUAL(phaser_register(self->phaser), 0);
    else if (self->role <= CONSUMER && !self->party)
        EXPECT_EQUAL(phaser_join(self->phaser, modes[self->role], &self->party), 0);
    if (self->party && pick(&self->random, 2))
        EXPECT_EQUAL(phaser_party_set_name(self->party, "100% \"named\""), 0);
}

void *act(void *actor)
{
    static void (*const parts[ROLES])(struct actor *) = {work,    work,  produce,
                                                         consume, visit, meddle};
    struct actor *self = actor;
    struct round *round = self->round;
    note(self, "starting", -1);
    if (round->layout >= ATTACHED)
        EXPECT_EQUAL(round->memory ? phaser_attach(&self->phaser, round->memory, round->memory_size,
                                                   &round->options)
                                   : phaser_open(&self->phaser, round->name, 0, &round->options),
                     0);
    enrol(self);
    pthread_barrier_wait(&round->start);
    parts[self->role](self);
    if (round->layout >= ATTACHED)
        EXPECT_EQUAL(phaser_destroy(self->phaser), 0);
    note(self, "done", -1);
    return NULL;
}
