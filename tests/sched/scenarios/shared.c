#include "scenarios/shared.h"

#include "party/slot.h"
#include "sys/shm.h"

#include <phaser/shared.h>

/* A member contributes its own bit and its round, so a sum says who is in it and that none is old.
 */
enum { ROUND_UNIT = 1 << 8, LONGEST = 2100 };

struct job job;

/* Each member writes its own, and the scenario's thread reads them at the end. */
static struct record {
    int64_t worked[JOB_ROUNDS]; /* before each signal; others read it after their waits */
    bool contributed[JOB_ROUNDS];
    bool completed[JOB_ROUNDS];
    unsigned counted[JOB_ROUNDS]; /* a bit for each member in the sum that it got */
    bool is_reducing;
    bool may_hold_a_party;
    bool saw_the_end;
    void *placed_at;
} records[JOB_MEMBERS];

static int advances[JOB_ROUNDS];

/* Events between the scenario's thread and the members. */
static _Atomic uint32_t ready[JOB_MEMBERS], done[JOB_MEMBERS], met_again[JOB_MEMBERS];
static _Atomic uint32_t start, meet_again, go_home[JOB_MEMBERS], gone[JOB_MEMBERS];

/* On each member's stack, since the scenario's variables are reset in each execution. */
static struct vectors {
    int64_t in[LONGEST], out[LONGEST];
} * vectors[JOB_MEMBERS];

int job_phase(int round)
{
    return (int)((PHASE_MASK + (uint32_t)round) & PHASE_MASK);
}

static int round_at(int phase)
{
    int round = (int)phases_between(PHASE_MASK, (uint32_t)phase);
    always(phase >= 0 && round < JOB_ROUNDS);
    return round;
}

static int round_of_member(int member)
{
    return round_at(phaser_party_phase(job.handle[member]));
}

static int length_in(int round)
{
    return job.length[round] ? job.length[round] : 1;
}

static bool survives_deaths(void)
{
    return job.options.on_peer_death == PHASER_DEATH_DEREGISTERS;
}

static int deaths(void)
{
    int count = 0;
    for (int member = 0; member < job.size; member++)
        count += has_died(job.process[member]);
    return count;
}

/* Whether the round cannot complete without this member. */
static bool is_needed(int member, int round)
{
    const struct part *part = &job.parts[member];
    return !part->starts_outside && !part->may_miss_rounds && part->mode != PHASER_WAIT_ONLY &&
           round < job.rounds && (!part->leaves_in || round < part->leaves_in) &&
           !(survives_deaths() && has_died(job.process[member]));
}

static void expect_work(int round)
{
    for (int member = 0; member < job.size; member++) {
        bool released_early = is_needed(member, round) && !records[member].worked[round];
        always(!released_early);
    }
}

/* Returns who is in it. */
static unsigned check_sum(const int64_t *sum, int round)
{
    unsigned counted = (unsigned)(sum[0] % ROUND_UNIT);
    for (int i = 0; i < length_in(round); i++)
        always(sum[i] == counted + (int64_t)__builtin_popcount(counted) * (round + 1) * ROUND_UNIT);
    for (int member = 0; member < job.size; member++) {
        if (counted & 1U << member)
            always(records[member].worked[round]);
        else
            always(!is_needed(member, round) || job.parts[member].mode != PHASER_SIGNAL_WAIT);
    }
    return counted;
}

/* Two calls that overlapped would race on the count. */
static bool on_advance(int phase, int parties, void *context)
{
    int round = round_at(phase);
    if (round > job.rounds)
        return false;
    always(++advances[round] <= 1 + (survives_deaths() ? deaths() : 0));
    if (job.callback_yields) {
        event_set(&job.advance_began);
        sys_cpu_yield();
    }
    expect_work(round);
    const void *sum = NULL;
    int length = phaser_reduction(*(phaser_t **)context, &sum);
    always((length == 0 && !job.always_reduces) || length == length_in(round));
    if (length > 0)
        always(__builtin_popcount(check_sum(sum, round)) <= parties);
    return false;
}

bool job_accept(int member, int result)
{
    if (result >= 0)
        return true;
    always(result == PHASER_PEER_DIED);
    always(deaths() > 0 && (!survives_deaths() || job.has_anonymous_parties));
    records[member].saw_the_end = true;
    return false;
}

bool job_join(int member, phaser_mode_t mode)
{
    records[member].may_hold_a_party = true;
    return job_accept(member, phaser_join(job.phaser[member], mode, &job.handle[member]));
}

static bool accept_signal(int member, int round, int result)
{
    always(result < 0 || result == job_phase(round));
    return job_accept(member, result);
}

bool job_signal(int member)
{
    int round = round_of_member(member);
    records[member].worked[round] = 1;
    records[member].is_reducing = false;
    return accept_signal(member, round, phaser_signal(job.handle[member]));
}

bool job_contribute(int member)
{
    int round = round_of_member(member);
    struct vectors *own = vectors[member];
    for (int i = 0; i < length_in(round); i++)
        own->in[i] = (1 << member) + (round + 1) * ROUND_UNIT;
    records[member].worked[round] = 1;
    records[member].is_reducing = true;
    int result = phaser_contribute(job.handle[member], own->in, own->out, length_in(round),
                                   PHASER_INT64, PHASER_SUM);
    return records[member].contributed[round] = accept_signal(member, round, result);
}

static bool accept_wait(int member, int round, int result)
{
    struct record *record = &records[member];
    if (!job_accept(member, result))
        return false;
    always(result == job_phase(round + 1));
    expect_work(round);
    if (record->is_reducing) {
        record->counted[round] = check_sum(vectors[member]->out, round);
        always(phaser_contributors(job.handle[member]) ==
               __builtin_popcount(record->counted[round]));
    }
    return record->completed[round] = true;
}

bool job_wait(int member)
{
    int round = round_of_member(member);
    return accept_wait(member, round, phaser_wait(job.handle[member]));
}

bool job_wait_for(int member, int64_t timeout_ns)
{
    int round = round_of_member(member);
    int result = phaser_wait_for(job.handle[member], timeout_ns, NULL);
    return result != PHASER_TIMED_OUT && accept_wait(member, round, result);
}

void job_leave(int member)
{
    always(phaser_leave(job.handle[member]) == 0);
    job.handle[member] = NULL;
    records[member].may_hold_a_party = false;
}

void job_detach(int member)
{
    always(phaser_destroy(job.phaser[member]) == 0);
    job.phaser[member] = NULL;
    job.handle[member] = NULL;
    records[member].may_hold_a_party = false;
}

static bool has_a_round_to_go(int member)
{
    int leaves_in = job.parts[member].leaves_in;
    return round_of_member(member) < (leaves_in ? leaves_in : job.rounds);
}

void reduce_each_round(int member)
{
    while (has_a_round_to_go(member) && job_contribute(member) && job_wait(member))
        continue;
}

void reduce_and_look(int member)
{
    while (has_a_round_to_go(member) && job_contribute(member)) {
        always(phaser_dead_peers(job.phaser[member], NULL, 0) <= deaths());
        if (!job_wait_for(member, 0) && !job_wait(member))
            return;
    }
}

void meet_each_round(int member)
{
    while (has_a_round_to_go(member) && job_signal(member) && job_wait(member))
        continue;
}

void signal_each_round(int member)
{
    while (has_a_round_to_go(member) && job_signal(member))
        continue;
}

void watch_each_round(int member)
{
    while (has_a_round_to_go(member) && job_wait(member))
        continue;
}

void join_and_reduce(int member)
{
    if (job_join(member, PHASER_SIGNAL_WAIT))
        reduce_each_round(member);
}

void leave_and_join_again(int member)
{
    job_leave(member);
    join_and_reduce(member);
}

/* It does not wait for its last round, so its departure may have to be delivered. */
void reduce_and_leave(int member)
{
    while (job_contribute(member) && round_of_member(member) + 1 < job.parts[member].leaves_in &&
           job_wait(member))
        continue;
    job_leave(member);
}

void signal_and_leave(int member)
{
    signal_each_round(member);
    job_leave(member);
}

void reduce_with_timers(int member)
{
    rely_on_timers();
    reduce_each_round(member);
}

void contribute_and_detach(int member)
{
    job_contribute(member);
    job_detach(member);
}

void contribute_and_die(int member)
{
    job_contribute(member);
    die();
}

void die_at_once(int member)
{
    (void)member;
    die();
}

static void place_or_attach(int member, const phaser_options_t *options)
{
    struct sys_shm file;
    char head;
    size_t size = phaser_memory_size(options);
    always(member == 0 ? sys_shm_create(&file, size) && sys_shm_publish(&file, JOB_NAME)
                       : sys_shm_open(&file, JOB_NAME, &size, &head, sizeof head));
    void *memory = records[member].placed_at = sys_shm_map(&file, 0, size);
    sys_shm_close(&file);
    phaser_t **out = &job.phaser[member];
    always((member == 0 ? phaser_place(out, memory, size, 0, options)
                        : phaser_attach(out, memory, size, options)) == 0);
}

static void open_and_join(int member)
{
    phaser_options_t options = job.options;
    options.on_advance = job.has_callback ? on_advance : NULL;
    options.context = &job.phaser[member];
    if (job.is_placed)
        place_or_attach(member, &options);
    else
        always(phaser_open(&job.phaser[member], JOB_NAME, 0, &options) == 0);
    if (member == 0) {
        block_init(job.phaser[0]->block, state_start(PHASE_MASK, 0));
        sys_store(&table_of(job.phaser[0])->floor, PHASE_MASK, RELAXED); /* nobody else has come */
    }
    if (!job.parts[member].starts_outside)
        always(job_join(member, job.parts[member].mode));
}

/* Those that may still take part in a round. */
static bool is_a_reducer(int member)
{
    return !has_died(job.process[member]) && job.parts[member].mode == PHASER_SIGNAL_WAIT &&
           job.handle[member];
}

static void reduce_once_more(int member)
{
    if (job.handle[member] && !is_a_reducer(member))
        job_leave(member);
    if (!job.handle[member] || records[member].saw_the_end)
        return;
    always(round_of_member(member) == job.rounds);
    if (!job_contribute(member) || !job_wait(member))
        return;
    unsigned reducers = 0;
    for (int other = 0; other < job.size; other++)
        reducers |= (unsigned)is_a_reducer(other) << other;
    always(records[member].counted[job.rounds] == reducers);
    always(phaser_registered_parties(job.phaser[member]) == __builtin_popcount(reducers));
}

/* For the one process that still has a handle. */
static void use_every_slot(int member)
{
    phaser_party_t *handles[JOB_MEMBERS + 1] = {job.handle[member]};
    int count = job.options.max_handles;
    for (int i = 1; i < count; i++)
        if (!job_accept(member, phaser_join(job.phaser[member], PHASER_SIGNAL_WAIT, &handles[i])))
            return;
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        always(phaser_contribute(handles[i], &(int64_t){1 << i}, &sum, 1, PHASER_INT64,
                                 PHASER_SUM) >= 0);
    always(phaser_wait(handles[0]) >= 0 && sum == (1 << count) - 1);
}

static void check_the_end(int member)
{
    phaser_termination_t end;
    int dead[JOB_MEMBERS] = {0};
    always(phaser_termination(job.phaser[member], &end) == 0);
    always(end.reason == PHASER_REASON_PEER_DIED);
    always(phaser_dead_peers(job.phaser[member], dead, JOB_MEMBERS) <= deaths());
    always(dead[0] != dead[1]);
    always(dead[0] == end.code || dead[1] == end.code);
    bool blames_the_dead = false;
    for (int other = 0; other < job.size; other++)
        if (end.code == machine_process_id(job.process[other]) && has_died(job.process[other]))
            blames_the_dead = job.has_anonymous_parties || records[other].may_hold_a_party;
    always(blames_the_dead);
}

static void go_home_in_turn(int member)
{
    bool is_last = is_a_reducer(member);
    for (int other = member + 1; other < job.size; other++)
        is_last &= !is_a_reducer(other);
    if (is_last && !records[member].saw_the_end)
        use_every_slot(member);
    if (records[member].saw_the_end && job.phaser[member])
        check_the_end(member);
    else if (job.handle[member])
        job_leave(member);
    if (job.phaser[member])
        job_detach(member);
    if (job.is_placed)
        sys_shm_unmap(records[member].placed_at, phaser_memory_size(&job.options));
}

static void run_member(int member)
{
    struct vectors own;
    vectors[member] = &own;
    open_and_join(member);
    event_set(&ready[member]);
    event_await(&start);
    set_at_death(&done[member]);
    if (job.parts[member].is_mortal)
        may_die();
    job.parts[member].run(member);
    event_set(&done[member]);
    event_await(&meet_again);
    reduce_once_more(member);
    event_set(&met_again[member]);
    event_await(&go_home[member]);
    go_home_in_turn(member);
    event_set(&gone[member]);
    vectors[member] = NULL;
}

void job_start(void)
{
    job.options.max_handles = job.options.max_handles ? job.options.max_handles : job.size;
    explore_choices(false);
    for (int member = 0; member < job.size; member++) {
        job.process[member] = spawn_process(run_member, member, (unsigned)member);
        event_await(&ready[member]);
    }
    event_set(&start);
    explore_choices(true);
}

void job_await_part(int member)
{
    event_await(&done[member]);
}

static void check_agreement(int round)
{
    unsigned counted = 0;
    bool completed = false;
    for (const struct record *record = records; record < records + job.size; record++) {
        always(!record->counted[round] || !counted || record->counted[round] == counted);
        counted |= record->counted[round];
        completed |= record->completed[round];
    }
    for (int member = 0; member < job.size; member++) {
        const struct record *record = &records[member];
        bool lost = counted && record->contributed[round] && !(counted & 1U << member);
        always(!lost);
        bool waits = job.parts[member].mode == PHASER_SIGNAL_WAIT && !job.parts[member].leaves_in;
        if (waits && record->worked[round] && !has_died(job.process[member]))
            always(record->completed[round] == completed);
    }
}

void job_finish(void)
{
    for (int member = 0; member < job.size; member++)
        job_await_part(member);
    explore_choices(false);
    event_set(&meet_again);
    for (int member = 0; member < job.size; member++)
        if (!has_died(job.process[member]))
            event_await(&met_again[member]);
    for (int member = 0; member < job.size; member++) {
        event_set(&go_home[member]);
        if (!has_died(job.process[member]))
            event_await(&gone[member]);
    }
    join_all();
    for (int round = 0; round <= job.rounds; round++)
        check_agreement(round);
}

void job_run(void)
{
    job_start();
    job_finish();
}

bool job_ended_early(void)
{
    bool ended = false;
    for (int member = 0; member < job.size; member++)
        ended |= records[member].saw_the_end;
    return ended;
}

bool job_counted(int member, int round)
{
    unsigned counted = 0;
    for (int other = 0; other < job.size; other++)
        counted |= records[other].counted[round];
    return counted & 1U << member;
}

int job_advances(int round)
{
    return advances[round];
}
