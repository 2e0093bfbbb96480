/* Runs rounds on one thread, while the main thread reports progress and watches for a stall. */
#include "soak.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    REPORT_SECONDS = 10,
    STALL_SECONDS = 60, /* only a hang takes this long, even under valgrind on a loaded machine */
    DUMP_SECONDS = 10,  /* the dump may need a lock that a stuck thread holds */
    SPRINT_EVERY = 8,
    /* Between rounds the heap holds one batch of retired wait nodes and malloc's own caches. */
    MOST_HEAP_BYTES = 4 << 20
};

/* Relaxed throughout, so that the watch orders nothing for a race detector. */
static _Atomic uint64_t *progress;
static _Atomic uint64_t round_seed, rounds, heap_bytes;
static double duration;

#define PEEK(word) atomic_load_explicit(word, memory_order_relaxed)
#define POKE(word, value) atomic_store_explicit(word, value, memory_order_relaxed)

void fail(const char *what, const char *file, int line)
{
    static atomic_flag failing = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&failing))
        pause();
    printf("FAILED at %s:%d: %s\nTo start from this round again: scripts/soak 1m %" PRIu64 "\n",
           file, line, what, PEEK(&round_seed));
    alarm(DUMP_SECONDS);
    dump_round();
    abort();
}

void expect_equal(int64_t a, int64_t b, const char *what, const char *file, int line)
{
    if (a == b)
        return;
    printf("%" PRId64 " is not %" PRId64 "\n", a, b);
    fail(what, file, line);
}

void count_progress(void)
{
    atomic_fetch_add_explicit(progress, 1, memory_order_relaxed);
}

void *map_shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(memory != MAP_FAILED);
    return memory;
}

int pick(uint64_t *random, int limit)
{
    /* SplitMix64, whose streams from neighbouring seeds are unrelated. */
    uint64_t z = *random += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return (int)((z ^ z >> 31) % (uint64_t)limit);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int lowest_free_descriptor(void)
{
    int fd = dup(STDOUT_FILENO);
    close(fd);
    return fd;
}

static void *drive(void *unused)
{
    double end = now() + duration;
    int descriptor = lowest_free_descriptor();
    for (uint64_t seed = PEEK(&round_seed); PEEK(&rounds) == 0 || now() < end; seed++) {
        POKE(&round_seed, seed);
        (seed % SPRINT_EVERY == 0 ? run_sprint : run_round)(seed);
        struct mallinfo2 heap = mallinfo2();
        POKE(&heap_bytes, heap.uordblks + heap.hblkhd);
        EXPECT(PEEK(&heap_bytes) < MOST_HEAP_BYTES);
        EXPECT_EQUAL(lowest_free_descriptor(), descriptor);
        POKE(&rounds, PEEK(&rounds) + 1);
    }
    return unused;
}

static void report(double seconds)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%6.0f s: %" PRIu64 " rounds, %" PRIu64 " checked waits, heap %" PRIu64
           " KiB, peak resident %ld KiB\n",
           seconds, PEEK(&rounds), PEEK(progress), PEEK(&heap_bytes) / 1024, usage.ru_maxrss);
}

static void watch(pthread_t driver)
{
    double start = now();
    uint64_t seen = 0;
    for (int idle_seconds = 0;;) {
        struct timespec deadline = {.tv_sec = time(NULL) + REPORT_SECONDS};
        int result = pthread_timedjoin_np(driver, NULL, &deadline);
        report(now() - start);
        if (result != ETIMEDOUT)
            return;
        idle_seconds = PEEK(progress) == seen ? idle_seconds + REPORT_SECONDS : 0;
        seen = PEEK(progress);
        EXPECT(idle_seconds < STALL_SECONDS);
    }
}

/* Negative if `text` is not a time. */
static double parse_seconds(const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}};
    char *unit;
    double number = strtod(text, &unit);
    if (unit == text || !isfinite(number))
        return -1;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strncasecmp(unit, units[i].name, strlen(unit)) == 0)
            return number * units[i].seconds;
    return -1;
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    uint64_t seed = argc == 3 ? strtoull(argv[2], &rest, 10) : (uint64_t)time(NULL) * 1000000;
    duration = argc == 2 || argc == 3 ? parse_seconds(argv[1]) : -1;
    if (duration < 0 || (rest && (*rest || rest == argv[2]))) {
        (void)fputs("usage: soak <time, such as 30s, 20m or 2h> [whole number as seed]\n", stderr);
        return 2;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    mallopt(M_PERTURB, 0xa5); /* a use after free then reads rubbish */
    progress = map_shared(sizeof *progress);
    POKE(&round_seed, seed);
    printf("soaking for %.0f s from seed %" PRIu64 "\n", duration, seed);

    pthread_t driver;
    EXPECT_EQUAL(pthread_create(&driver, NULL, drive, NULL), 0);
    watch(driver);
    puts("passed");
    return 0;
}
