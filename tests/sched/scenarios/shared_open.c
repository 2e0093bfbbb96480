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
    always(phaser_arrive(p) == 0);
    int result = phaser_await_for(p, 0, 0, NULL); /* which looks for the dead */
    always(result == 1 || (result == PHASER_TIMED_OUT && phaser_await(p, 0) == 1));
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

static void look_in(int unused)
{
    (void)unused;
    phaser_t *p;
    always(phaser_open(&p, JOB_NAME, 2, &options) == 0 && phaser_destroy(p) == 0);
}

/* The phaser may be deserted as they come. To take the detaching for a death would end it. */
SCENARIO(shared_open_while_another_detaches, 0)
{
    choose_options();
    spawn_process(look_in, 0, 0);
    spawn_process(open_and_meet, 1, 1);
    spawn_process(open_and_meet, 2, 2);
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
    int64_t patience_ns; /* of rank 0, and a little more for the others; 0 for no deadline */
    int64_t began_ns;
    bool first_is_mortal;
    int results[RANKS];
    bool absent[RANKS][RANKS];
    bool came[RANKS];
} start;

static void start_a_rank(int rank)
{
    phaser_t *p;
    phaser_party_t *party;
    int64_t deadline_ns = start.began_ns + start.patience_ns + rank * MILLISECOND;
    struct timespec deadline = {deadline_ns / SECOND, deadline_ns % SECOND};
    if (start.patience_ns)
        rely_on_timers();
    if (rank == 0 && start.first_is_mortal)
        may_die();
    start.came[rank] = true;
    int result = start.results[rank] =
        phaser_open_team(&p, &party, JOB_NAME, rank, start.size,
                         start.patience_ns ? &deadline : NULL, start.absent[rank], &options);
    always(result != PHASER_TIMED_OUT || sys_now_ns() >= start.began_ns + start.patience_ns);
    always(!start.absent[rank][rank]);
    always(result != PHASER_PEER_DIED || idle_time_ns() <= PROMISED_NS);
    if (result < 0)
        return;
    for (int other = 0; other < start.size; other++)
        always(start.came[other] && !start.absent[rank][other]);
    int64_t sum = 0;
    result = phaser_allreduce(party, &(int64_t){1 << rank}, &sum, 1, PHASER_INT64, PHASER_SUM);
    int64_t all = (1 << start.size) - 1;
    if (rank == 0 || !has_died(processes[0]))
        always(result == 1 && sum == all);
    else if (options.on_peer_death == PHASER_DEATH_DEREGISTERS)
        always(result == 1 && (sum | 1) == all);
    else
        always(result == PHASER_PEER_DIED || (result == 1 && sum == all));
    always(phaser_destroy(p) == 0);
}

static void run_ranks(int count)
{
    start.began_ns = sys_now_ns();
    for (int rank = 0; rank < count; rank++)
        processes[rank] = spawn_process(start_a_rank, rank, (unsigned)rank);
    join_all();
}

SCENARIO(shared_open_team_starts, 1)
{
    choose_options();
    if (any_of(2))
        leave_a_stale_name();
    start.size = 2;
    run_ranks(2);
    always(start.results[0] == 0 && start.results[1] == 0 && !machine_name_exists(JOB_NAME));
}

static void start_two_teams(int rank)
{
    for (int team = 0; team < 2; team++) {
        phaser_t *p;
        phaser_party_t *party;
        always(phaser_open_team(&p, &party, JOB_NAME, rank, 2, NULL, NULL, &options) == 0);
        always(phaser_destroy(p) == 0);
    }
}

/* A slow rank of the first must not remove the name of the second. */
SCENARIO(shared_open_team_frees_its_name_for_the_next, 0)
{
    choose_options();
    spawn_process(start_two_teams, 0, 0);
    spawn_process(start_two_teams, 1, 1);
    join_all();
    always(!machine_name_exists(JOB_NAME));
}

SCENARIO(shared_open_team_agrees_on_its_deadline, 1)
{
    choose_options();
    start.size = 2;
    start.patience_ns = 500 * MICROSECOND;
    run_ranks(2);
    always(start.results[0] == start.results[1] && !machine_name_exists(JOB_NAME));
    always(start.results[0] == 0 || start.results[0] == PHASER_TIMED_OUT);
    sometimes(start.results[0] == 0);
    sometimes(start.results[0] == PHASER_TIMED_OUT);
}

SCENARIO(shared_open_team_names_the_absent, 0)
{
    choose_options();
    start.size = 3;
    start.patience_ns = 500 * MICROSECOND;
    run_ranks(2);
    for (int rank = 0; rank < 2; rank++)
        always(start.results[rank] == PHASER_TIMED_OUT && start.absent[rank][2]);
    always(!machine_name_exists(JOB_NAME));
    sometimes(!start.absent[0][1] && !start.absent[1][0]);
}

SCENARIO(shared_open_team_with_a_death, 0)
{
    choose_options();
    options.on_peer_death = any_of(2) ? PHASER_DEATH_DEREGISTERS : PHASER_DEATH_TERMINATES;
    start.size = 3;
    start.first_is_mortal = true;
    start.patience_ns = PROMISED_NS + MILLISECOND; /* one that dies unseen has to be given up on */
    run_ranks(3);
    always((start.results[1] == 0) == (start.results[2] == 0));
    for (int rank = 1; rank < 3; rank++)
        always(start.results[rank] == 0 || start.results[rank] == PHASER_TIMED_OUT ||
               (start.results[rank] == PHASER_PEER_DIED && has_died(processes[0])));
    sometimes(start.results[1] == PHASER_PEER_DIED);
    sometimes(start.results[1] == 0 && has_died(processes[0]));
}
