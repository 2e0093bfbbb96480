/* Where an execution's choices come from: a depth-first search of all that stay within a bound on
 * deviations, a seed, or a token that names one execution of either kind. */
#include "explorer/explorer.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_CHOICES = 1 << 16 };

static enum { EXHAUSTIVE, RANDOM, REPLAY } mode;

static struct decision {
    unsigned answer;
    unsigned options; /* 1 if the bound allows no deviation here */
} path[MOST_CHOICES];

static struct {
    unsigned bound;
    unsigned deviations;
    unsigned position;
    unsigned given; /* the decisions that are fixed beforehand */
} search;

static struct {
    uint64_t seed;
    uint64_t state;
    unsigned rarity[STRAY_WAKE + 1]; /* one choice in this many deviates */
    bool by_priority;
    int64_t priority[THREADS];
    int64_t lowest;
} dice;

/* SplitMix64 */
static unsigned roll(unsigned sides)
{
    uint64_t z = dice.state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return (unsigned)((z ^ z >> 31) % sides);
}

static unsigned follow_path(enum choice kind, unsigned options)
{
    if (search.position == MOST_CHOICES)
        fail(NULL, "livelock: %d choices were not enough", MOST_CHOICES);
    struct decision *decision = &path[search.position++];
    bool is_free = kind == FREE || kind == FATE;
    if (search.position > search.given)
        *decision = (struct decision){0, is_free || search.deviations < search.bound ? options : 1};
    if (decision->answer >= options)
        fail(NULL, "the choices do not fit: this is not the build that made them");
    search.deviations += !is_free && decision->answer > 0;
    return decision->answer;
}

unsigned choose(enum choice kind, unsigned options)
{
    if (options < 2 || execution.is_calm)
        return 0;
    if (mode != RANDOM)
        return follow_path(kind, options);
    if (kind == FREE)
        return roll(options);
    return roll(dice.rarity[kind]) ? 0 : 1 + roll(options - 1);
}

/* As in probabilistic concurrency testing (PCT): the highest priority runs, and now and then drops
 * below all others. That holds one thread back for long, which a random walk seldom does. */
static struct thread *choose_by_priority(struct thread **threads, unsigned count)
{
    if (threads[0] != machine.current || roll(dice.rarity[SWITCH]) == 0)
        if (machine.current->status == RUNNABLE)
            dice.priority[machine.current->id] = --dice.lowest;
    struct thread *best = threads[0];
    for (unsigned i = 1; i < count; i++)
        if (dice.priority[threads[i]->id] > dice.priority[best->id])
            best = threads[i];
    return best;
}

struct thread *choose_thread(enum choice kind, struct thread **threads, unsigned count)
{
    if (mode == RANDOM && dice.by_priority && !execution.is_calm)
        return choose_by_priority(threads, count);
    return threads[choose(kind, count)];
}

void choices_start_exhaustive(unsigned bound)
{
    mode = EXHAUSTIVE;
    search.bound = bound;
    search.deviations = search.position = search.given = 0;
}

bool choices_next_exhaustive(void)
{
    search.given = search.position;
    search.deviations = search.position = 0;
    for (; search.given > 0; search.given--)
        if (++path[search.given - 1].answer < path[search.given - 1].options)
            return true;
    return false;
}

void choices_start_random(uint64_t seed)
{
    mode = RANDOM;
    dice.seed = dice.state = seed;
    /* No one rate finds every bug, so each seed draws its own. */
    dice.by_priority = roll(2);
    dice.rarity[SWITCH] = (dice.by_priority ? 8U : 2U) << roll(4);
    dice.rarity[STALE_READ] = 2U << roll(4);
    dice.rarity[STRAY_WAKE] = 32U << 2 * roll(4);
    dice.rarity[FATE] = 8U << seed % 4;
    dice.lowest = 0;
    for (int i = 0; i < THREADS; i++)
        dice.priority[i] = roll(1U << 16);
}

/* A token is a seed, or "path" and then ",position:answer" for each answer that is not 0. */
bool choices_start_replay(const char *token)
{
    char *end;
    if (strncmp(token, "path", 4) != 0) {
        choices_start_random(strtoull(token, &end, 10));
        return end != token && !*end;
    }
    mode = REPLAY;
    search.given = MOST_CHOICES;
    for (token += 4; *token == ','; token = end) {
        unsigned long position = strtoul(token + 1, &end, 10);
        if (position >= MOST_CHOICES || *end != ':')
            return false;
        path[position].answer = (unsigned)strtoul(end + 1, &end, 10);
    }
    return !*token;
}

void choices_print_token(FILE *file)
{
    if (mode == RANDOM) {
        fprintf(file, "%" PRIu64, dice.seed);
        return;
    }
    fputs("path", file);
    for (unsigned i = 0; i < search.position; i++)
        if (path[i].answer)
            fprintf(file, ",%u:%u", i, path[i].answer);
}
