/* What happens between two barriers: the check, the timekeeping and the work.
 *
 * Legs are bounded by time. A team's first worker watches the clock, and names the last phase
 * before it arrives there, so the barrier under test carries the news and all stop together. */
#include "board.h"

#include <math.h>
#include <sched.h>
#include <time.h>

enum {
    /* A check costs a cache miss, so after the first phases it is rare. */
    CHECK_FIRST = 16,
    CHECK_EVERY = 256,
    /* Short phases share one reading of the clock. The stride also bounds a sudden collapse. */
    CLOCK_GAP_NS = 20000,
    MAX_STRIDE = 64,
    /* Some 20 us. With a slow CPU, work looks this often at where it is running. */
    CPU_CHECK_STEPS = 1 << 14,
};

struct worker {
    struct bench_worker public;
    struct order order;
    struct worker_record *record;
    _Atomic int64_t *last; /* of this team and leg */
    int64_t phase;         /* in this sample */
    uint64_t value, random;
    int leg, placement;
    bool started, plain;                         /* plain: no extra work, and no need of the CPU */
    int64_t deadline_ns;                         /* of this leg */
    int64_t start_phase, start_ns, start_cpu_ns; /* of this leg */
    int64_t clock_phase, clock_ns, stride;       /* the next and the latest look at the clock */
};

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t bench_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static uint64_t scramble(uint64_t value)
{
    return value * 6364136223846793005U + 1442695040888963407U;
}

/* A chain of dependent multiplications: no memory, and nothing to overlap or optimise away. */
__attribute__((noinline)) uint64_t bench_compute(uint64_t value, int64_t steps)
{
    while (steps-- > 0) {
        value = scramble(value);
        __asm__ volatile("" : "+r"(value));
    }
    return value;
}

static uint64_t random_32_bits(struct worker *w)
{
    w->random = scramble(w->random);
    return w->random >> 32;
}

static int64_t extra_steps(struct worker *w)
{
    const struct load *load = &w->order.load;
    int parties = bench_job.parties, id = w->public.id;
    int64_t steps = 0;
    if (load->late && (id + 1 + load->rotates * w->phase) % parties == 0)
        steps += load->late;
    if (load->ramp)
        steps += load->ramp * (id % parties) / (parties - 1);
    if (load->burst && random_32_bits(w) % (uint64_t)load->burst_every == 0)
        steps += load->burst;
    return steps;
}

static void compute_with_slow_cpu(struct worker *w, int64_t steps)
{
    const struct load *load = &w->order.load;
    for (; steps > 0; steps -= CPU_CHECK_STEPS) {
        int64_t part = steps < CPU_CHECK_STEPS ? steps : CPU_CHECK_STEPS;
        if (sched_getcpu() == load->slow_cpu)
            part += part * load->slow_percent / 100;
        w->value = bench_compute(w->value, part);
    }
}

__attribute__((noinline)) static void work_unevenly(struct worker *w, int64_t steps)
{
    if (w->order.placement == PLACE_UNTIL_APART) /* relaxed: the coming barrier publishes it */
        atomic_store_explicit(&w->record->cpu, sched_getcpu(), memory_order_relaxed);
    steps += extra_steps(w);
    if (w->order.load.slow_percent)
        compute_with_slow_cpu(w, steps);
    else
        w->value = bench_compute(w->value, steps);
}

void bench_work(struct bench_worker *worker)
{
    struct worker *w = (struct worker *)worker;
    const struct load *load = &w->order.load;
    int64_t steps = load->work;
    if (load->spread)
        steps += (int64_t)(random_32_bits(w) * (uint64_t)load->spread >> 31) - load->spread;
    if (w->plain)
        w->value = bench_compute(w->value, steps);
    else
        work_unevenly(w, steps);
}

static bool runs_apart(const struct worker *w)
{
    atomic_int *cpu = &bench_board->records[w->public.watched].cpu; /* see work_unevenly() */
    return w->phase > 0 && atomic_load_explicit(cpu, memory_order_relaxed) != sched_getcpu();
}

static void keep_time(struct worker *w)
{
    int64_t now = bench_now(), gap = now - w->clock_ns;
    if (w->start_phase == 0 && w->phase <= 1) /* the first phase only waits for the team */
        w->deadline_ns = now + w->order.leg_ns[w->leg];
    if (w->order.placement == PLACE_UNTIL_APART) {
        if (runs_apart(w))
            w->deadline_ns = now;
    } else if (w->leg == LEG_TRACED) {
        if (w->public.id == 0 && w->phase > w->start_phase)
            bench_board->histogram[(int)(log2((double)gap + 1) * BUCKETS_PER_OCTAVE)]++;
    } else if (gap < CLOCK_GAP_NS && w->stride < MAX_STRIDE && w->phase > w->start_phase) {
        w->stride *= 2;
    } else if (gap > (int64_t)4 * CLOCK_GAP_NS) {
        w->stride = 1;
    }
    w->clock_ns = now;
    w->clock_phase = w->phase + w->stride;
    /* Relaxed: the coming barrier publishes it to the load in bench_next(). */
    if (now >= w->deadline_ns)
        atomic_store_explicit(w->last, w->phase + 1, memory_order_relaxed);
}

static void begin_leg(struct worker *w, int leg)
{
    int first = w->public.team * bench_job.parties;
    w->leg = leg;
    w->last = &bench_board->records[first].last[leg];
    w->start_phase = w->phase;
    w->clock_phase = w->public.id == first ? w->phase : -1;
    w->stride = 1;
    w->start_cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    w->start_ns = w->clock_ns = bench_now();
    w->deadline_ns = w->start_ns + w->order.leg_ns[leg];
}

static void place(struct worker *w, enum placement placement)
{
    if (w->placement != (int)placement)
        bench_place(w->public.id, placement);
    w->placement = (int)placement;
}

static void begin_sample(struct worker *w)
{
    int id = w->public.id;
    w->order = bench_board->order;
    const struct load *load = &w->order.load;
    w->plain = !load->late && !load->ramp && !load->burst && !load->slow_percent &&
               w->order.placement != PLACE_UNTIL_APART;
    w->phase = 0;
    w->random = scramble((uint64_t)w->order.seed << 20 | (uint64_t)id) * 0x9e3779b97f4a7c15U;
    place(w, (enum placement)w->order.placement);
    bench_probe(id, &bench_board->latency_ns[0]);
    /* A new team that is given no time to warm up is timed from before its creation. */
    bool from_creation = !w->started && w->order.leg_ns[LEG_WARM] == 0;
    begin_leg(w, from_creation ? LEG_TIMED : LEG_WARM);
    if (from_creation)
        w->start_ns = bench_board->order_ns;
    w->started = true;
}

static void unstack(struct worker *w)
{
    place(w, PLACE_FREE);
    if (w->order.placement == PLACE_UNTIL_APART)
        w->start_ns = bench_now();
}

__attribute__((noinline)) static bool end_leg(struct worker *w)
{
    if (w->leg == LEG_TIMED) {
        w->record->wall_ns = bench_now() - w->start_ns;
        w->record->cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - w->start_cpu_ns;
        w->record->phases = w->order.placement == PLACE_UNTIL_APART ? 1 : w->phase - w->start_phase;
    }
    if (w->leg + 1 < LEGS && w->order.leg_ns[w->leg + 1] > 0) {
        begin_leg(w, w->leg + 1);
        return true;
    }
    bench_probe(w->public.id, &bench_board->latency_ns[1]);
    if (!bench_await_order(w->public.id))
        return false;
    begin_sample(w);
    return true;
}

/* All relaxed: ordering these is the job of the barrier under test. */
bool bench_next(struct bench_worker *worker)
{
    struct worker *w = (struct worker *)worker;
    if (w->phase <= CHECK_FIRST || w->phase % CHECK_EVERY == 0) {
        if (!w->started)
            begin_sample(w);
        if (w->phase == 1 && w->placement >= PLACE_STACKED)
            unstack(w);
        _Atomic int64_t *arrived = &bench_board->records[worker->watched].arrived;
        if (atomic_load_explicit(arrived, memory_order_relaxed) < w->phase)
            bench_fail("the barrier released a party before another had arrived");
    }
    if (w->phase >= atomic_load_explicit(w->last, memory_order_relaxed) && !end_leg(w))
        return false;
    if (w->phase == w->clock_phase)
        keep_time(w);
    bench_work(worker);
    atomic_store_explicit(&w->record->arrived, ++w->phase, memory_order_relaxed);
    return true;
}

struct bench_worker *bench_enter(int thread)
{
    int id = bench_job.process * bench_job.threads + thread, parties = bench_job.parties;
    unsigned long bytes = (unsigned long)bench_job.size * sizeof(double);
    struct worker *w = bench_allocate(sizeof *w);
    w->public = (struct bench_worker){.id = id,
                                      .team = id / parties,
                                      .watched = id - id % parties + (id + 1) % parties,
                                      .in = bench_allocate(bytes),
                                      .out = bench_allocate(bytes)};
    w->record = &bench_board->records[id];
    for (int i = 0; i < bench_job.size; i++)
        w->public.in[i] = id;
    return &w->public;
}

/* Every element is written in each round, as a program would. A stale result then shows. */
void bench_contribute(struct bench_worker *worker)
{
    worker->round++;
    double value = worker->round + worker->id;
    for (int i = 0; i < bench_job.size; i++)
        worker->in[i] = value;
}

void bench_check_sum(const struct bench_worker *worker)
{
    double parties = bench_job.parties;
    double sum = parties * worker->round + parties * (parties - 1) * 0.5;
    if (worker->out[0] != sum || worker->out[bench_job.size - 1] != sum)
        bench_fail("the reduction gave a wrong sum");
}
