/* Decides whether two parties have fallen out of step, from their call sites in each phase. It must
 * tell a skipped barrier from two roles, two branches and code that the compiler has copied.
 * Nothing here is concurrent. */
#ifndef INSPECT_COMPARISON_H
#define INSPECT_COMPARISON_H

#include <stdbool.h>
#include <stdint.h>

enum { OWN, OTHER };
enum { MOST_ALIKE = 8, MOST_COPIED = 16 };

/* A site of the party, and one of its partner. */
typedef uintptr_t site_pair_t[2];

/* How far the two parties' sites have agreed. */
struct agreement {
    enum {
        TOGETHER,
        APART,         /* they arrived from different sites, as two roles or two branches do */
        MAYBE_SHIFTED, /* and then one came from the other's site, together with it */
        SHIFTED        /* or while the other was elsewhere again: one is ahead in the same code */
    } state;
    uint32_t diverged_at; /* the phase */
    site_pair_t divergence;
    bool was_followed[2]; /* the other has since come from that site of the divergence */
    site_pair_t previous;
    uint64_t balance;         /* 0 if they have come from the same sites since, in any order */
    uint32_t phases_together; /* ever; it stops at a few */
    uint32_t phases_apart;    /* since the divergence; likewise */
    uint32_t moves_together;  /* to a new site, since they last differed */
    /* Sites that stand for one barrier: a call in each branch, or one that the compiler copied. */
    site_pair_t alike[MOST_ALIKE];
    uint32_t alike_count;
};

/* A solver that is inlined into both main() and the thread's function has two addresses for each
 * line. So sites are also paired as they first appear, and compared through those pairs. Zeroed at
 * first. */
struct comparison {
    struct agreement by_address;
    struct agreement by_copy;
    site_pair_t copies[MOST_COPIED];
    uint32_t copy_count;
    bool has_roles; /* the sites do not pair off one to one */
};

/* Either site may be 0, for a party that has not arrived. */
void comparison_add(struct comparison *self, uint32_t phase, uintptr_t own, uintptr_t other);

/* Whether phases in which the sites are equal would change nothing. */
bool comparison_is_steady(const struct comparison *self);

/* Whether a divergence deserves a report, now that the tree has stalled. If so, `out` has it. */
bool comparison_verdict(const struct comparison *self, const bool is_absent[2],
                        struct agreement *out);

#endif
