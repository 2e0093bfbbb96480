/* Heat diffusion on the threads of several ranks, checked against a serial run.
 *
 *     mpiexec -n 2 heat_mpi [size] [threads on each rank]
 *
 * Each thread owns a band of rows. One allreduce a step is both the barrier and the sum of the
 * plate's heat, and the run ends when that has stopped growing. The sum is exact, so the number of
 * steps and every bit of the result are the same on any ranks and threads.
 *
 * For brevity each rank allocates the whole plate, though it computes only its rows. */
#include <field.h>
#include <phaser.h>
#include <phaser/mpi.h>
#include <support.h>

#include <stdio.h>
#include <stdlib.h>

#define TOLERANCE 1e-5 /* of the heat that a step adds, relative to the total */

enum { LARGEST_SIZE = 16384 };

struct solver {
    struct field field;
    int rank, ranks, threads;
    phaser_mpi_party_t **parties;
    int steps;
    double heat;
};

/* The first row of a rank, or with `rank` one past the last, the end of the plate. */
static int rank_start(const struct solver *solver, int rank)
{
    return 1 + share_start(solver->field.size, solver->ranks, rank);
}

static void swap_halos(const struct solver *solver, int step)
{
    const struct field *field = &solver->field;
    int first = rank_start(solver, solver->rank);
    int end = rank_start(solver, solver->rank + 1);
    int above = solver->rank > 0 ? solver->rank - 1 : MPI_PROC_NULL;
    int below = solver->rank < solver->ranks - 1 ? solver->rank + 1 : MPI_PROC_NULL;
    int cells = field->size + 2;
    MPI_Sendrecv(field_row(field, step, first), cells, MPI_DOUBLE, above, 0,
                 field_row(field, step, end), cells, MPI_DOUBLE, below, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(field_row(field, step, end - 1), cells, MPI_DOUBLE, below, 0,
                 field_row(field, step, first - 1), cells, MPI_DOUBLE, above, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

/* Does a step for the rows from `first` to before `end`, and adds their new heat to `heat`. */
static void step_rows(const struct field *field, int step, int first, int end, phaser_sum_t *heat)
{
    for (int row = first; row < end; row++) {
        field_step(field, step, row, row + 1);
        check(phaser_sum_add(heat, field_row(field, step + 1, row) + 1, (size_t)field->size));
    }
}

/* Updates `heat`, and returns whether it has grown enough to go on. */
static bool has_grown(double *heat, const phaser_sum_t *now)
{
    double before = *heat;
    *heat = phaser_sum_value(now);
    return *heat - before > TOLERANCE * *heat;
}

/* Thread 0 talks to the neighbours and does the rank's two outer rows, which need their halos,
 * while the inner rows are under way. MPI_THREAD_SERIALIZED is enough for that: the phaser leaves
 * MPI alone until every party of the rank has signalled. */
static void solve_band(int thread, void *context)
{
    struct solver *solver = context;
    const struct field *field = &solver->field;
    int top = rank_start(solver, solver->rank);
    int bottom = rank_start(solver, solver->rank + 1) - 1;
    int inner_rows = bottom > top ? bottom - top - 1 : 0;
    int first = top + 1 + share_start(inner_rows, solver->threads, thread);
    int end = top + 1 + share_start(inner_rows, solver->threads, thread + 1);

    phaser_mpi_party_t *party = solver->parties[thread];
    int step = 0;
    double heat = 0;
    phaser_sum_t sum;
    do {
        sum = (phaser_sum_t){0};
        step_rows(field, step, first, end, &sum);
        if (thread == 0) {
            swap_halos(solver, step);
            step_rows(field, step, top, top + 1, &sum);
            if (bottom > top)
                step_rows(field, step, bottom, bottom + 1, &sum);
        }
        step = check(phaser_mpi_allreduce(party, &sum, &sum, 1, PHASER_EXACT_SUM, PHASER_SUM));
    } while (has_grown(&heat, &sum));
    if (thread == 0) {
        solver->steps = step;
        solver->heat = heat;
    }
    check(phaser_mpi_leave(party));
}

static void solve(struct solver *solver)
{
    phaser_mpi_t *phaser;
    check(phaser_mpi_create(&phaser, MPI_COMM_WORLD, &(phaser_options_t){.name = "heat"}));
    solver->parties = allocate((size_t)solver->threads, sizeof(phaser_mpi_party_t *));
    for (int i = 0; i < solver->threads; i++)
        check(phaser_mpi_join(phaser, &solver->parties[i]));
    run_threads(solver->threads, solve_band, solver);
    free(solver->parties);
    check(phaser_mpi_destroy(phaser));
}

static void gather_rows(const struct solver *solver)
{
    for (int rank = 1; rank < solver->ranks; rank++) {
        int first = rank_start(solver, rank);
        int cells = (rank_start(solver, rank + 1) - first) * (solver->field.size + 2);
        double *rows = field_row(&solver->field, solver->steps, first);
        if (solver->rank == rank)
            MPI_Send(rows, cells, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        else if (solver->rank == 0)
            MPI_Recv(rows, cells, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static bool equals_serial_run(const struct solver *solver)
{
    struct field serial = field_create(solver->field.size);
    int steps = 0;
    double heat = 0;
    phaser_sum_t sum;
    do {
        sum = (phaser_sum_t){0};
        step_rows(&serial, steps++, 1, serial.size + 1, &sum);
    } while (has_grown(&heat, &sum));
    bool same = steps == solver->steps && heat == solver->heat &&
                field_equal(&serial, &solver->field, steps);
    field_destroy(&serial);
    printf(
        "%d ranks of %d threads converged after %d steps, with heat %.17g: %s the serial result\n",
        solver->ranks, solver->threads, solver->steps, solver->heat,
        same ? "equal to" : "DIFFERS from");
    return same;
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    if (level < MPI_THREAD_SERIALIZED) /* other threads than this one exchange the halos */
        check(PHASER_THREAD_LEVEL);
    struct solver solver = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &solver.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &solver.ranks);
    int size = parse_count("size", argc > 1 ? argv[1] : "96", solver.ranks, LARGEST_SIZE);
    solver.threads = parse_count("threads", argc > 2 ? argv[2] : "2", 1, LARGEST_SIZE);
    solver.field = field_create(size);

    solve(&solver);
    gather_rows(&solver);
    bool good = solver.rank != 0 || equals_serial_run(&solver);
    field_destroy(&solver.field);
    MPI_Finalize();
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
