/* The call sites seen so far. Each is looked up once, together with the other new sites of its
 * module. For one thread at a time. */
#ifndef RUN_SITES_H
#define RUN_SITES_H

#include <stdint.h>

struct site {
    uint64_t offset;
    char *label;       /* escaped; NULL if nothing is known of the site */
    struct site *next; /* among those to be looked up */
};

/* A new site has no label until sites_look_up(). */
const struct site *sites_find(const char *path, uint64_t offset);
void sites_look_up(void);

/* Says why sites lack source lines, once for each module. */
void sites_explain(void);

#endif
