/* Reports on a running phaser. */
#ifndef PHASER_INSPECT_H
#define PHASER_INSPECT_H

#include <phaser/party.h>

/**
 * phaser_describe - say where a phaser stands, and who holds it up
 *
 * Writes at most @size bytes to @buffer, as snprintf() does. The first line has the name, phase,
 * parties and arrivals of @p, and the reason if it has terminated. Where there are handles or
 * children, further lines give each party of the whole tree that has not arrived: a handle by name,
 * thread id and last phase, and anonymous parties by their number. There is no final newline. The
 * text is for people, and its wording may change.
 *
 * The call is safe while the phaser runs, and inside on_advance. It never waits for another
 * process, but it takes a lock within this one, so it is not for signal handlers.
 *
 * Return: the length of the whole text, without its null byte, or PHASER_INVALID. @buffer may be
 * NULL if @size is 0.
 */
PHASER_API int phaser_describe(const phaser_t *p, char *buffer, size_t size);

/* The buckets of phaser_stats_t's histogram. */
#define PHASER_WAIT_BUCKETS 40

/**
 * phaser_stats_t - how the waits on a tree went
 * @phases: the phases completed
 * @spun: the waits that ended while they still spun
 * @yielded: the waits that gave up the CPU, but never slept
 * @slept: the waits that slept
 * @gave_up: the waits that timed out or were cancelled, which are not among those three
 * @waited_ns: the sum of the lengths of all these waits
 * @longest_ns: the longest of them
 * @histogram: element i counts those that took from 2^i ns up to twice that; the last has no limit
 * @remote_ns: the part of @waited_ns that was spent on other processes or ranks
 * @reserved: room for later figures
 *
 * A call that finds its phase complete, or only polls, is not a wait.
 */
typedef struct phaser_stats {
    uint64_t phases;
    uint64_t spun;
    uint64_t yielded;
    uint64_t slept;
    uint64_t gave_up;
    uint64_t waited_ns;
    uint64_t longest_ns;
    uint64_t histogram[PHASER_WAIT_BUCKETS];
    uint64_t remote_ns;
    uint64_t reserved[16];
} phaser_stats_t;

typedef enum phaser_party_kind {
    PHASER_KIND_HANDLE, /* a party with a handle */
    PHASER_KIND_THREAD, /* the anonymous arrivals and the departures that one thread made */
    PHASER_KIND_OTHERS  /* the sum of parties that are gone, and no longer kept apart */
} phaser_party_kind_t;

/**
 * phaser_party_stats_t - how late one party was
 * @kind: what this row stands for
 * @thread_id: the kernel's id of the thread that last arrived for it; 0 for PHASER_KIND_OTHERS
 * @times_last: the phases at which it arrived last
 * @cost_ns: the sum of everyone's waits for those phases; waits under 16 us are sampled
 * @name: the handle's name, or empty
 * @reserved: room for later figures
 */
typedef struct phaser_party_stats {
    phaser_party_kind_t kind;
    int thread_id;
    uint64_t times_last;
    uint64_t cost_ns;
    char name[PHASER_MAX_NAME + 1];
    uint64_t reserved[5];
} phaser_party_stats_t;

/**
 * phaser_statistics, phaser_party_statistics - read the statistics of a tree
 *
 * A tree gathers statistics if its root was made with the statistics option, or with PHASER_STATS
 * or PHASER_STATS_DIR set in the environment. @p is any phaser of the tree. Both calls are safe
 * while it runs. Each process counts its own share of a shared phaser.
 *
 * phaser_party_statistics() stores up to @capacity rows in @rows, the costliest first. A handle has
 * a row once it has arrived, and a thread once it has arrived last. Rows outlive their parties, but
 * when more than 64 have gone, the cheaper ones are summed in one row. @rows may be NULL if
 * @capacity is 0.
 *
 * Return: 0 from phaser_statistics(). The number of rows that there are, or PHASER_NO_MEMORY, from
 * phaser_party_statistics(). PHASER_INVALID for a bad argument or a tree without statistics.
 */
PHASER_API int phaser_statistics(const phaser_t *p, phaser_stats_t *out);
PHASER_API int phaser_party_statistics(const phaser_t *p, phaser_party_stats_t *rows, int capacity);

#endif
