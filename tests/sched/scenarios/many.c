/* Twenty threads on as many CPUs, with the shipping constants and no setting. There are too many
 * schedules to search, so these run only from seeds. */
#include "scenarios/team.h"

enum { CPUS = 20, ROUNDS = 5 };

static phaser_t *root;
static phaser_party_t *handles[CPUS + 1];
static int done[ROUNDS][CPUS + 1];
static int elections[ROUNDS];
static int joined_at = ROUNDS;
static int leaves_at;

static void create(int parties)
{
    machine.cpus = CPUS;
    leaves_at = (int)any_of(ROUNDS + 1);
    always(phaser_create(
               &root, parties,
               &(phaser_options_t){.wait_policy = any_of(2) ? PHASER_POLICY_PASSIVE : 0}) == 0);
}

static void run_all(void (*member)(int index), void (*outsider)(int index))
{
    for (int index = 0; index < CPUS; index++)
        spawn(member, index, (unsigned)index);
    spawn(outsider, CPUS, 0);
    join_all();
    sometimes(team_tiered_parties(root) >= CPUS - 1);
    always(phaser_destroy(root) == 0);
}

static void await_some_phases(void)
{
    int phases = (int)any_of(ROUNDS);
    for (int round = 0; round < phases; round++)
        always(phaser_await(root, round) > round);
}

static void meet_in(int index, int round)
{
    bool elected;
    done[round][index] = 1;
    always(phaser_arrive_and_elect(root, &elected) == round + 1);
    if (elected)
        elections[round]++;
    for (int other = round >= leaves_at; other < CPUS; other++)
        always(done[round][other]);
}

static void meet_until_leaving(int index)
{
    for (int round = 0; round < (index == 0 ? leaves_at : ROUNDS); round++)
        meet_in(index, round);
    if (index == 0)
        always(phaser_arrive_and_deregister(root) == leaves_at);
}

static void register_for_one_phase(int index)
{
    await_some_phases();
    int round = phaser_register(root);
    if (round < ROUNDS)
        meet_in(index, round++);
    always(phaser_arrive_and_deregister(root) == round);
}

SCENARIO(many_cpus_meet_while_parties_come_and_go, 0)
{
    create(CPUS);
    run_all(meet_until_leaving, register_for_one_phase);
    for (int round = 0; round < ROUNDS; round++)
        always(elections[round] == 1);
}

/* Terms whose sum depends on how they are grouped. */
static double term_of(int index, int round)
{
    return (index % 3 == 1 ? -1e9 : 1e9) / (index + round + 3);
}

static double sums[ROUNDS][CPUS + 1];

static void sum_in(int index, int round)
{
    double term = term_of(index, round);
    always(phaser_allreduce(handles[index], &term, &sums[round][index], 1, PHASER_DOUBLE,
                            PHASER_SUM) == round + 1);
}

static void sum_until_leaving(int index)
{
    for (int round = 0; round < (index == 0 ? leaves_at : ROUNDS); round++)
        sum_in(index, round);
    if (index == 0)
        always(phaser_leave(handles[index]) == 0);
}

static void join_for_one_phase(int index)
{
    await_some_phases();
    joined_at = phaser_join(root, PHASER_SIGNAL_WAIT, &handles[index]);
    if (joined_at < ROUNDS)
        sum_in(index, joined_at);
    always(phaser_leave(handles[index]) == 0);
}

/* What <phaser/reduce.h> promises. */
static double expected_sum(int round)
{
    double terms[CPUS + 1];
    int count = 0;
    for (int index = round >= leaves_at; index < CPUS + (round == joined_at); index++)
        terms[count++] = term_of(index, round);
    for (; count > 1; count = (count + 3) / 4)
        for (int i = 0; i < count; i++)
            terms[i / 4] = i % 4 ? terms[i / 4] + terms[i] : terms[i];
    return terms[0];
}

SCENARIO(many_cpus_get_the_same_bits_in_any_shape, 0)
{
    create(0);
    for (int index = 0; index < CPUS; index++)
        always(phaser_join(root, PHASER_SIGNAL_WAIT, &handles[index]) == 0);
    run_all(sum_until_leaving, join_for_one_phase);
    for (int round = 0; round < ROUNDS; round++)
        for (int index = round >= leaves_at; index < CPUS + (round == joined_at); index++)
            always(sums[round][index] == expected_sum(round));
}

static int final_phases[CPUS];

static void meet_until_the_end(int index)
{
    while (final_phases[index] < ROUNDS && phaser_arrive_and_await(root) >= 0)
        final_phases[index]++;
}

static void terminate_late(int index)
{
    (void)index;
    await_some_phases();
    always(phaser_terminate(root) == 0);
}

SCENARIO(many_cpus_agree_on_termination, 0)
{
    create(CPUS);
    run_all(meet_until_the_end, terminate_late);
    for (int index = 1; index < CPUS; index++)
        always(final_phases[index] == final_phases[0]);
}
