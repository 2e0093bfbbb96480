#include "team.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { APART = 128 }; /* bytes that keep two words out of one cache line, or pair of lines */

/* The spin where a long gap is expected: 3% of one that lasts 2 ms. */
#define BRIEF_SPIN_NS 60000
enum { MOST_CREDIT = 16 };

/* Thread 0's record of serial sections. Gap n is the one before fork n. A simulation repeats
 * itself, so long gaps are expected at the distance between the last two. They are also expected
 * while there is credit, which is the wakes that recent long gaps have paid for. */
struct history {
    int64_t forked_ns;
    int64_t joined_ns;
    int64_t credit;
    uint64_t forks;
    uint64_t last_long;
    uint64_t period; /* 0 before the first long gap */
};

struct team {
    phaser_t *forks[GAP_KINDS];
    phaser_t *barriers;
    phaser_t *joins;
    bool expects_gaps; /* not under a policy that the user chose */
    enum gap next_gap; /* after the present region; written before its fork, if it differs */
    char apart[APART];
    struct history history;
    struct team_party parties[];
};

static bool add_party(struct team *team, int number, bool is_diagnosed)
{
    struct team_party *party = &team->parties[number];
    *party = (struct team_party){.team = team, .is_diagnosed = is_diagnosed};
    phaser_mode_t mode = number == 0 ? PHASER_SIGNAL_ONLY : PHASER_WAIT_ONLY;
    return phaser_join(team->forks[GAP_SHORT], mode, &party->forks[GAP_SHORT]) >= 0 &&
           phaser_join(team->forks[GAP_LONG], mode, &party->forks[GAP_LONG]) >= 0 &&
           phaser_join(team->barriers, PHASER_SIGNAL_WAIT, &party->barriers) >= 0 &&
           phaser_join(team->joins, PHASER_SIGNAL_WAIT, &party->joins) >= 0;
}

struct team *team_create(int size, phaser_wait_policy_t policy, int64_t spin_ns, bool is_diagnosed)
{
    struct team *team = calloc(1, sizeof *team + (size_t)size * sizeof *team->parties);
    if (!team)
        return NULL;
    team->expects_gaps = policy == PHASER_POLICY_ADAPTIVE;
    phaser_options_t barriers = {
        .wait_policy = policy, .spin_ns = spin_ns, .name = "OpenMP barrier"};
    phaser_options_t joins = barriers;
    joins.name = "end of OpenMP region";
    phaser_options_t soon = {.wait_policy = policy,
                             .spin_ns = spin_ns,
                             .name = "next OpenMP region",
                             .undiagnosed = true};
    phaser_options_t later = soon;
    later.spin_ns = BRIEF_SPIN_NS;
    bool is_whole = phaser_create(&team->barriers, 0, &barriers) == 0 &&
                    phaser_create(&team->joins, 0, &joins) == 0 &&
                    phaser_create(&team->forks[GAP_SHORT], 0, &soon) == 0 &&
                    phaser_create(&team->forks[GAP_LONG], 0, &later) == 0;
    for (int number = 0; is_whole && number < size; number++)
        is_whole = add_party(team, number, is_diagnosed);
    if (is_whole)
        return team;
    team_destroy(team);
    return NULL;
}

void team_destroy(struct team *team)
{
    phaser_destroy(team->barriers);
    phaser_destroy(team->joins);
    for (int gap = 0; gap < GAP_KINDS; gap++)
        phaser_destroy(team->forks[gap]);
    free(team);
}

struct team_party team_party(const struct team *team, int number)
{
    struct team_party party = team->parties[number];
    if (party.is_diagnosed) { /* naming a handle also tells reports which thread has it */
        char name[sizeof "OpenMP thread -2147483648"];
        (void)snprintf(name, sizeof name, "OpenMP thread %d", number);
        phaser_party_set_name(party.barriers, name);
        phaser_party_set_name(party.joins, name);
    }
    return party;
}

void team_terminate(struct team *team)
{
    phaser_terminate(team->joins); /* first, for a thread that finds the barriers ended */
    phaser_terminate(team->barriers);
    for (int gap = 0; gap < GAP_KINDS; gap++)
        phaser_terminate(team->forks[gap]);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The gap after the coming fork. The one before it has not been recorded, and may be long too. */
static enum gap expected_gap(const struct history *history)
{
    uint64_t distance = history->forks + 1 - history->last_long;
    bool is_due = distance == history->period || distance == 2 * history->period;
    return is_due || history->credit > 0 ? GAP_LONG : GAP_SHORT;
}

static void record_gap(struct history *history)
{
    int64_t now = now_ns();
    if (now - history->joined_ns > TEAM_LONG_WAIT_NS && history->forks > 0) {
        int64_t credit = history->credit + (now - history->joined_ns) / TEAM_LONG_WAIT_NS;
        history->credit = credit < MOST_CREDIT ? credit : MOST_CREDIT;
        history->period = history->forks - history->last_long;
        history->last_long = history->forks;
    } else if (now - history->forked_ns > BRIEF_SPIN_NS && history->credit > 0) {
        history->credit--; /* a worker may have slept */
    }
    history->forked_ns = now;
    history->forks++;
}

/* The clock is read after the fork and during the join, when it holds nobody up. */
bool team_fork(struct team_party *party)
{
    struct team *team = party->team;
    enum gap gap = team->expects_gaps ? expected_gap(&team->history) : GAP_SHORT;
    if (team->next_gap != gap)
        team->next_gap = gap;
    bool has_forked = phaser_signal(party->forks[party->gap]) >= 0;
    party->gap = gap;
    record_gap(&team->history);
    return has_forked;
}

bool team_await_fork(struct team_party *party)
{
    if (phaser_wait(party->forks[party->gap]) < 0)
        return false;
    party->gap = party->team->next_gap;
    /* Moves the handle past the last join, which is long complete. Where no join is outstanding,
     * the call is refused and does nothing. */
    phaser_wait(party->joins);
    return true;
}

static void pass_on_site(const struct team_party *party)
{
    if (party->is_diagnosed)
        phaser_set_call_site(party->site);
}

bool team_barrier(const struct team_party *party)
{
    pass_on_site(party);
    return phaser_next(party->barriers) >= 0;
}

bool team_finish(const struct team_party *party)
{
    pass_on_site(party);
    return (party->is_diagnosed ? phaser_next(party->joins) : phaser_signal(party->joins)) >= 0;
}

bool team_join(const struct team_party *party)
{
    pass_on_site(party);
    int phase = phaser_signal(party->joins);
    party->team->history.joined_ns = now_ns();
    if (phase < 0)
        return false;
    pass_on_site(party);
    return phaser_wait(party->joins) >= 0;
}
