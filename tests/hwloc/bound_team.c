/* A tree for this machine groups the parties as the team's threads are really bound.
 *
 * CMakeLists.txt sets OpenMP's variables, and has hwloc show three sockets of one CPU each. The
 * team uses the first two. Without OMP_PROC_BIND, its threads bind themselves. */
#include <phaser/hwloc.h>

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 8, SKIPPED = 77 };

/* Takes the place of the library's call, to see which socket the bridge puts each party in. */
static int *sockets;

int phaser_create_tree(phaser_t **out, int parties, phaser_party_t **handles,
                       const phaser_shape_t *shape, const phaser_options_t *options)
{
    (void)out, (void)handles, (void)options;
    for (int i = 0; i < parties; i++)
        sockets[i] = shape->domains[(ptrdiff_t)i * shape->levels];
    return 0;
}

static void ask(int threads, int *answer)
{
    phaser_t *root;
    phaser_party_t *handles[MOST_THREADS];
    sockets = answer;
    if (phaser_create_machine_tree(&root, threads, handles, NULL, NULL, NULL) != 0)
        abort();
}

static bool agree(const char *when, int threads, const int *answer, const int *cpus)
{
    for (int i = 1; i < threads; i++) {
        if ((answer[i] == answer[i - 1]) != (cpus[i] == cpus[i - 1])) {
            printf("%s: threads %d and %d are on CPUs %d and %d, and in domains %d and %d\n", when,
                   i - 1, i, cpus[i - 1], cpus[i], answer[i - 1], answer[i]);
            return false;
        }
    }
    return true;
}

static bool bind_to(int cpu)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET((size_t)cpu, &mask);
    return sched_setaffinity(0, sizeof mask, &mask) == 0;
}

int main(int argc, char **argv)
{
    int threads = omp_get_max_threads();
    int places = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    bool binds_itself = places == 0;
    if (binds_itself ? !bind_to(1) || !bind_to(0) : omp_get_num_places() != places) {
        puts("skipped: this needs CPUs 0 and 1");
        return SKIPPED;
    }

    int before[MOST_THREADS] = {0};
    int inside[MOST_THREADS] = {0};
    int cpus[MOST_THREADS] = {0};
    ask(threads, before);
#pragma omp parallel
    {
        if (binds_itself && !bind_to(2 * omp_get_thread_num() / threads))
            abort();
        cpus[omp_get_thread_num()] = sched_getcpu();
#pragma omp barrier
#pragma omp single
        ask(threads, inside);
    }
    return !agree("inside the region", threads, inside, cpus) ||
           (!binds_itself && !agree("before the region", threads, before, cpus));
}
