/* Solves Poisson's equation on a square grid by conjugate gradients: conjugate_gradient [SIDE
 * [THREADS]]
 *
 * Each thread owns a slice of the vectors. The dot products are exact sums, so the number of
 * iterations and every bit of the solution are the same on any number of threads. */
#include <phaser.h>
#include <support.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TOLERANCE 1e-10 /* of the residual, relative to the first */

struct problem {
    int side, cells, threads;
    phaser_party_t **parties;
    double *solution, *residual, *direction, *product;
    int iterations;
};

/* Row `i` of the five-point Laplacian, times `vector`. */
static double laplacian(const struct problem *problem, const double *vector, int i)
{
    int side = problem->side;
    return 4 * vector[i] - (i % side > 0 ? vector[i - 1] : 0) -
           (i % side < side - 1 ? vector[i + 1] : 0) - (i >= side ? vector[i - side] : 0) -
           (i + side < problem->cells ? vector[i + side] : 0);
}

static double dot(phaser_party_t *party, const double *a, const double *b, int first, int end)
{
    phaser_sum_t mine = {0};
    double total;
    check(phaser_sum_add_products(&mine, a + first, b + first, (size_t)(end - first)));
    check(phaser_allreduce_sum(party, &mine, &total));
    return total;
}

static void solve_slice(int index, void *context)
{
    struct problem *p = context;
    phaser_party_t *party = p->parties[index];
    int first = share_start(p->cells, p->threads, index);
    int end = share_start(p->cells, p->threads, index + 1);

    double norm = dot(party, p->residual, p->residual, first, end);
    double goal = norm * TOLERANCE * TOLERANCE;
    int iteration = 0;
    for (; norm > goal && iteration < p->cells; iteration++) {
        for (int i = first; i < end; i++)
            p->product[i] = laplacian(p, p->direction, i);
        double length = norm / dot(party, p->direction, p->product, first, end);
        for (int i = first; i < end; i++)
            p->residual[i] -= length * p->product[i];
        double next_norm = dot(party, p->residual, p->residual, first, end);
        for (int i = first; i < end; i++) {
            p->solution[i] += length * p->direction[i];
            p->direction[i] = p->residual[i] + next_norm / norm * p->direction[i];
        }
        norm = next_norm;
        check(phaser_next(party)); /* the next product reads the neighbours' slices */
    }
    if (index == 0)
        p->iterations = iteration;
}

/* FNV-1a, to compare runs by. */
static uint64_t hash(const void *data, size_t size)
{
    uint64_t value = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        value = (value ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return value;
}

int main(int argc, char **argv)
{
    struct problem p = {
        .side = argc > 1 ? parse_count("SIDE", argv[1], 1, 16384) : 200,
        .threads = argc > 2 ? parse_count("THREADS", argv[2], 1, 16384) : available_cpus(),
    };
    p.cells = p.side * p.side;
    size_t cells = (size_t)p.cells;
    double *vectors = allocate(5 * cells, sizeof *vectors);
    double *exact = vectors;
    p.solution = vectors + cells;
    p.residual = vectors + 2 * cells;
    p.direction = vectors + 3 * cells;
    p.product = vectors + 4 * cells;
    /* Choose the answer, and derive the right-hand side from it. */
    for (int i = 0; i < p.cells; i++)
        exact[i] = cos(0.01 * i);
    for (int i = 0; i < p.cells; i++)
        p.residual[i] = p.direction[i] = laplacian(&p, exact, i);

    phaser_t *team;
    p.parties = allocate((size_t)p.threads, sizeof(phaser_party_t *));
    check(phaser_create_tree(&team, p.threads, p.parties, NULL, NULL));
    run_threads(p.threads, solve_slice, &p);
    check(phaser_destroy(team));

    double error = 0;
    for (int i = 0; i < p.cells; i++)
        error += fabs(p.solution[i] - exact[i]) / p.cells;
    printf("%d unknowns, %d threads: %d iterations, mean error %.17g, solution %016" PRIx64 "\n",
           p.cells, p.threads, p.iterations, error, hash(p.solution, cells * sizeof *p.solution));
    free(p.parties);
    free(vectors);
    return error < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
}
