/* A reduction of more than 2^31 elements. It needs 17 GiB, so it runs only if PHASER_TEST_HUGE is
 * set. Untouched pages of the inputs take no memory, and both parties store the same sums in one
 * place. */
#include <phaser.h>

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT ((size_t)INT_MAX + 12346)

enum { SKIPPED = 77, MARKS = 3 };

static const size_t marked[MARKS] = {0, (size_t)INT_MAX + 1, COUNT - 1};
static phaser_t *root;
static phaser_party_t *parties[2];
static int32_t *arrays[2];
static int32_t *sums;

static void require(bool condition, const char *expectation)
{
    if (condition)
        return;
    fprintf(stderr, "expected %s\n", expectation);
    exit(EXIT_FAILURE);
}

static bool check_count(int phase, int count, void *context)
{
    (void)phase, (void)count, (void)context;
    phaser_reduction_info_t info;
    require(phaser_reduction_info(root, &info) == INT_MAX && info.count == COUNT, "the count");
    return false;
}

static void *reduce(void *array)
{
    phaser_party_t *party = parties[array == arrays[1]];
    require(phaser_allreduce_large(party, array, sums, COUNT, PHASER_INT32, PHASER_SUM) == 1,
            "phase 1");
    return NULL;
}

int main(void)
{
    if (!getenv("PHASER_TEST_HUGE"))
        return SKIPPED;
    require(phaser_create_tree(&root, 2, parties, NULL,
                               &(phaser_options_t){.on_advance = check_count}) == 0,
            "a phaser");
    sums = calloc(COUNT, sizeof *sums);
    for (int party = 0; party < 2; party++) {
        arrays[party] = calloc(COUNT, sizeof *sums);
        require(sums && arrays[party], "memory");
        for (int i = 0; i < MARKS; i++)
            arrays[party][marked[i]] = (i + 1) << 8 * party;
    }
    pthread_t other;
    require(pthread_create(&other, NULL, reduce, arrays[1]) == 0, "a thread");
    reduce(arrays[0]);
    pthread_join(other, NULL);
    for (int i = 0; i < MARKS; i++)
        require(sums[marked[i]] == (i + 1) * 0x101 && sums[marked[i] / 2 + 1] == 0, "the sums");
    return phaser_destroy(root);
}
