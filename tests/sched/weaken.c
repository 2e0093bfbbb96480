#include "weaken.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_SITES = 4096, PRINT_SITES = -1 };

static long chosen = MOST_SITES;
static memory_order weaker;

__attribute__((constructor)) static void read_environment(void)
{
    const char *site = getenv("WEAKEN_SITE");
    const char *order = getenv("WEAKEN_TO");
    if (site)
        chosen = strtol(site, NULL, 10);
    if (order)
        weaker = (memory_order)strtol(order, NULL, 10);
}

memory_order weaken(int site, memory_order order)
{
    static bool reached[MOST_SITES];
    if (chosen == PRINT_SITES && site < MOST_SITES && !reached[site]) {
        reached[site] = true;
        printf("site %d\n", site);
    }
    return site == chosen ? weaker : order;
}
