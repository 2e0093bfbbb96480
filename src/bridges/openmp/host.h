/* An initial thread: one that starts regions from outside any. It decides which run on phasers.
 *
 * Between regions the thread looks serial to libgomp, while its workers stay in the open region.
 * That region comes from a pool of threads that the host keeps aside. Regions that are passed
 * through borrow the same pool, so threadprivate values last. A region that bypasses the drop-in
 * finds no pool and makes its own, where it would otherwise wait for ever for our workers. */
#ifndef OPENMP_HOST_H
#define OPENMP_HOST_H

#include "member.h"

struct host;

/* A call that starts a region. */
struct request {
    struct region region;
    unsigned threads; /* 0 for the default */
    unsigned flags;
    bool is_for_libgomp; /* it cannot run on phasers */
};

/* Runs the region on phasers and returns true. Otherwise the caller passes it to the runtime, and
 * then gives `lender` to host_take_back(). */
bool host_run(const struct runtime *runtime, struct request *request, struct host **lender);

/* Closes the open region, and lets libgomp have the pool. NULL if there is nothing to lend. */
struct host *host_lend(const struct runtime *runtime);

/* Takes NULL too. */
void host_take_back(struct host *host);

/* The calling thread's host, if it has lent its pool to a region that has now ended. */
struct host *host_that_lent(const struct runtime *runtime);

/* Comes before each target region. Inside one, any thread would pass for a new initial thread. */
void host_expect_target(void);

#endif
