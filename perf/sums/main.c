/* Times exact sums against plain ordered loops, and their allreduce against that of one double:
 * bench_sums [add|allreduce]
 *
 * The two sides of a comparison take turns. Each figure is the median over the rounds. */
#include <phaser.h>

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { ROUNDS = 15, TERMS_PER_ROUND = 400000, LONGEST = 8000000, PHASES_PER_ROUND = 20000 };

static double xs[LONGEST], ys[LONGEST];
static float float_xs[LONGEST], float_ys[LONGEST];
static volatile double sink;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "bench_sums: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double samples[ROUNDS])
{
    qsort(samples, ROUNDS, sizeof *samples, compare);
    return samples[ROUNDS / 2];
}

/* Prints the end of a row. */
static void print_times(double rival[ROUNDS], double exact[ROUNDS], int decimals)
{
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        ratios[round] = exact[round] / rival[round];
    printf(" %.*f | %.*f | %.2f |\n", decimals, median(rival), decimals, median(exact),
           median(ratios));
}

#define RIVALS(name, type, term, call, ...)                                                        \
    static double plain_##name(size_t count)                                                       \
    {                                                                                              \
        type sum = 0;                                                                              \
        for (size_t i = 0; i < count; i++)                                                         \
            sum += (term);                                                                         \
        return sum;                                                                                \
    }                                                                                              \
    static double exact_##name(size_t count)                                                       \
    {                                                                                              \
        phaser_sum_t sum = {0};                                                                    \
        call(&sum, __VA_ARGS__, count);                                                            \
        return phaser_sum_value(&sum);                                                             \
    }

RIVALS(sum, double, xs[i], phaser_sum_add, xs)
RIVALS(dot, double, xs[i] * ys[i], phaser_sum_add_products, xs, ys)
RIVALS(float_sum, float, float_xs[i], phaser_sum_add_floats, float_xs)
RIVALS(float_dot, float, float_xs[i] * float_ys[i], phaser_sum_add_float_products, float_xs,
       float_ys)

static const struct {
    const char *name;
    double (*plain)(size_t count), (*exact)(size_t count);
} operations[] = {
    {"sum of doubles", plain_sum, exact_sum},
    {"dot of doubles", plain_dot, exact_dot},
    {"sum of floats", plain_float_sum, exact_float_sum},
    {"dot of floats", plain_float_dot, exact_float_dot},
};

/* The exponents that the values span. No product is subnormal, which would slow the plain loop. */
static const struct range {
    const char *name;
    int x, float_x, y;
    double ones; /* the share of values that are 1 instead */
} ranges[] = {
    {"2^20", 20, 20, 20, 0},
    {"2^100", 100, 100, 1, 0},
    {"full", 2030, 236, 1, 0},
    {"full, mostly ones", 2030, 236, 1, 0.95},
};

static double random_number(int exponents)
{
    double number = ldexp(1 + drand48(), (int)(drand48() * exponents) - exponents / 2);
    return drand48() < 0.5 ? number : -number;
}

static void fill(const struct range *range, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_one = drand48() < range->ones;
        xs[i] = is_one ? 1 : random_number(range->x);
        float_xs[i] = is_one ? 1 : (float)random_number(range->float_x);
        ys[i] = random_number(range->y);
        float_ys[i] = (float)ys[i];
    }
}

/* For each term. */
static double time_of(double (*volatile function)(size_t), size_t count)
{
    size_t calls = (TERMS_PER_ROUND + count - 1) / count;
    double start = now_ns();
    for (size_t call = 0; call < calls; call++)
        sink = function(count);
    return (now_ns() - start) / (double)(calls * count);
}

static void time_adding(void)
{
    static const size_t counts[] = {1, 100, 10000, LONGEST};
    puts("| Range | Operation | Terms | Plain, ns a term | Exact | Ratio "
         "|\n|---|---|---|---|---|---|");
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        fill(&ranges[r], LONGEST);
        for (size_t o = 0; o < COUNT_OF(operations); o++) {
            for (size_t c = r > 0; c < COUNT_OF(counts); c++) {
                double plain[ROUNDS], exact[ROUNDS];
                for (int round = 0; round < ROUNDS; round++) {
                    plain[round] = time_of(operations[o].plain, counts[c]);
                    exact[round] = time_of(operations[o].exact, counts[c]);
                }
                printf("| %s | %s | %zu |", ranges[r].name, operations[o].name, counts[c]);
                print_times(plain, exact, 2);
            }
        }
    }
}

enum form { ONE_DOUBLE, ROUNDED, UNROUNDED };

struct member {
    _Alignas(128) phaser_party_t *party;
    enum form form;
    phaser_sum_t sums[2]; /* they take turns, so that what is sent changes in every phase */
    double plain[ROUNDS], exact[ROUNDS];
};

static double time_phases(struct member *self, enum form form)
{
    double start = now_ns();
    for (int phase = 0; phase < PHASES_PER_ROUND; phase++) {
        const phaser_sum_t *mine = &self->sums[phase & 1];
        double value = phase;
        phaser_sum_t total;
        int result =
            form == ROUNDED ? phaser_allreduce_sum(self->party, mine, &value)
            : form == UNROUNDED
                ? phaser_allreduce(self->party, mine, &total, 1, PHASER_EXACT_SUM, PHASER_SUM)
                : phaser_allreduce(self->party, &value, &value, 1, PHASER_DOUBLE, PHASER_SUM);
        require(result >= 0, "reduce");
    }
    return (now_ns() - start) / PHASES_PER_ROUND;
}

static void *take_part(void *member)
{
    struct member *self = member;
    for (int round = 0; round < ROUNDS; round++) {
        self->plain[round] = time_phases(self, ONE_DOUBLE);
        self->exact[round] = time_phases(self, self->form);
    }
    return NULL;
}

/* On the CPU of that index among those that the process may use. */
static pthread_t start_pinned(struct member *member, int index)
{
    cpu_set_t cpus;
    require(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) > index,
            "find two CPUs");
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && index-- != 0)
            CPU_CLR(cpu, &cpus);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
    require(pthread_create(&thread, &attributes, take_part, member) == 0, "start a thread");
    pthread_attr_destroy(&attributes);
    return thread;
}

static void time_pair(const struct range *range, enum form form)
{
    const size_t terms = 10000;
    struct member members[2] = {{.form = form}, {.form = form}};
    pthread_t threads[2];
    phaser_t *team;
    fill(range, 4 * terms);
    require(phaser_create(&team, 0, NULL) == 0, "make a phaser");
    for (size_t i = 0; i < 4; i++)
        phaser_sum_add_products(&members[i / 2].sums[i % 2], xs + i * terms, ys + i * terms, terms);
    for (int i = 0; i < 2; i++)
        require(phaser_join(team, PHASER_SIGNAL_WAIT, &members[i].party) == 0, "join");
    for (int i = 0; i < 2; i++)
        threads[i] = start_pinned(&members[i], i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    phaser_destroy(team);
    printf("| %s | %s |", range->name,
           form == ROUNDED ? "phaser_allreduce_sum" : "PHASER_EXACT_SUM");
    print_times(members[0].plain, members[0].exact, 0);
}

static void time_allreduce(void)
{
    puts("| Range | Allreduce | One double, ns | Exact | Ratio |\n|---|---|---|---|---|");
    for (enum form form = ROUNDED; form <= UNROUNDED; form++)
        for (size_t r = 0; ranges[r].ones == 0; r++)
            time_pair(&ranges[r], form);
}

int main(int argc, char **argv)
{
    bool adds = argc == 1 || strcmp(argv[1], "add") == 0;
    bool reduces = argc == 1 || strcmp(argv[1], "allreduce") == 0;
    if (argc > 2 || (!adds && !reduces)) {
        fputs("usage: bench_sums [add|allreduce]\n", stderr);
        return EXIT_FAILURE;
    }
    if (adds)
        time_adding();
    if (adds && reduces)
        putchar('\n');
    if (reduces)
        time_allreduce();
    return EXIT_SUCCESS;
}
