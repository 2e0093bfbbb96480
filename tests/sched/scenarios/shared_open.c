/* Names, and the start of a team. */
#include "scenarios/shared.h"

enum { RANKS = 3 };

static phaser_options_t options;
static struct process *processes[RANKS];
static _Atomic uint32_t crashed;

static void crash_after_one_phase(int unused)
{
    (void)unused;
    phaser_t *p;
    set_at_death(&crashed);
    always(phaser_open(&p, JOB_NAME, 1, &options) == 0 && phaser_arrive(p) == 0);
    die();
}

static void leave_a_stale_name(void)
{
    explore_choices(false);
    spawn_process(crash_after_one_phase, 0, 0);
    event_await(&crashed);
    explore_choices(true);
}

static void choose_options(void)
{
    options = UNDER(PHASER_DEATH_TERMINATES);
    options.max_handles = RANKS;
}

/* Two that got different phasers would wait for ever. */
static void open_and_meet(int unused)
{
    (void)unused;
    phaser_t *p;
    always(phaser_open(&p, JOB_NAME, 2, &options) == 0);
    always(phaser_arrive_and_await(p) == 1);
    always(phaser_destroy(p) == 0);
}

SCENARIO(shared_open_by_two_gives_one_fresh_phaser, 1)
{
    choose_options();
    if (any_of(2))
        leave_a_stale_name();
    spawn_process(open_and_meet, 0, 0);
    spawn_process(open_and_meet, 1, 1);
}

static void open_and_close(int unused)
{
    (void)unused;
    phaser_t *p;
    may_die();
    always(phaser_open(&p, JOB_NAME, 0, &options) == 0 && phaser_destroy(p) == 0);
}

static void open_and_run_alone(int unused)
{
    (void)unused;
    phaser_t *p;
    phaser_party_t *party;
    always(phaser_open(&p, JOB_NAME, 0, &options) == 0);
    always(phaser_join(p, PHASER_SIGNAL_WAIT, &party) == 0 && phaser_next(party) == 1);
    always(machine_name_exists(JOB_NAME) && phaser_dead_peers(p, NULL, 0) == 0);
    always(phaser_destroy(p) == 0);
}

SCENARIO(shared_open_outlives_another_opener, 0)
{
    choose_options();
    if (any_of(2))
        leave_a_stale_name();
    processes[0] = spawn_process(open_and_close, 0, 0);
    spawn_process(open_and_run_alone, 1, 1);
    join_all();
    sometimes(has_died(processes[0]));
}

static struct {
    int size;
    int64_t patience_ns; /* of rank 0, and a multiple for the others; 0 for no deadline */
    int64_t began_ns;
    int mortal;          /* a rank, or -1 */
    int results[RANKS];
    bool absent[RANKS][RANKS];
    bool came[RANKS];
} start;

static void start_a_rank(int rank)
{
    phaser_t *p;
    phaser_party_t *party;
    int64_t deadline_ns = start.began_ns + (rank + 1) * start.patience_ns;
    struct timespec deadline = {deadline_ns / SECOND, deadline_ns % SECOND};
    if (start.patience_ns)
        rely_on_timers();
    if (rank == start.mortal)
        may_die();
    start.came[rank] = true;
    int result = start.results[rank] =
        phaser_open_team(&p, &party, JOB_NAME, rank, start.size,
                         start.patience_ns ? &deadline : NULL, start.absent[rank], &options);
    always(result != PHASER_TIMED_OUT || sys_now_ns() >= start.began_ns + start.patience_ns);
    always(!start.absent[rank][rank]);
    if (result < 0)
        return;
    for (int other = 0; other < start.size; other++)
        always(start.came[other] && !start.absent[rank][other]);
    int64_t sum = 0;
    result = phaser_allreduce(party, &(int64_t){1 << rank}, &sum, 1, PHASER_INT64, PHASER_SUM);
    always((result == 1 && sum == (1 << start.size) - 1) ||
           (result == PHASER_PEER_DIED && start.mortal >= 0));
    always(phaser_destroy(p) == 0);
}

static void run_ranks(int count)
{
    choose_options();
    start.began_ns = sys_now_ns();
    for (int rank = 0; rank < count; rank++)
        processes[rank] = spawn_process(start_a_rank, rank, (unsigned)rank);
    join_all();
}

SCENARIO(shared_open_team_starts, 1)
{
    start.size = 2;
    start.mortal = -1;
    run_ranks(2);
    always(start.results[0] == 0 && start.results[1] == 0 && !machine_name_exists(JOB_NAME));
}

SCENARIO(shared_open_team_agrees_on_its_deadline, 1)
{
    start.size = 2;
    start.mortal = -1;
    start.patience_ns = 500 * MICROSECOND;
    run_ranks(2);
    always(start.results[0] == start.results[1] && !machine_name_exists(JOB_NAME));
    always(start.results[0] == 0 || start.results[0] == PHASER_TIMED_OUT);
    sometimes(start.results[0] == 0);
    sometimes(start.results[0] == PHASER_TIMED_OUT);
}

SCENARIO(shared_open_team_names_the_absent, 0)
{
    start.size = 3;
    start.mortal = -1;
    start.patience_ns = 500 * MICROSECOND;
    run_ranks(2);
    for (int rank = 0; rank < 2; rank++)
        always(start.results[rank] == PHASER_TIMED_OUT && start.absent[rank][2]);
    always(!machine_name_exists(JOB_NAME));
    sometimes(!start.absent[0][1] && !start.absent[1][0]);
}

SCENARIO(shared_open_team_with_a_death, 0)
{
    start.size = 3;
    start.mortal = 2;
    start.patience_ns = 60 * MILLISECOND; /* one that dies unseen has to be given up on */
    run_ranks(3);
    always((start.results[0] == 0) == (start.results[1] == 0));
    for (int rank = 0; rank < 2; rank++)
        always(start.results[rank] == 0 || start.results[rank] == PHASER_TIMED_OUT ||
               (start.results[rank] == PHASER_PEER_DIED && has_died(processes[2])));
    sometimes(start.results[0] == PHASER_PEER_DIED);
    sometimes(start.results[0] == 0 && has_died(processes[2]));
}
