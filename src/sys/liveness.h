/* A sign of life that other processes can test, and that the kernel takes down.
 *
 * It is an open-file-description lock on one byte of the shared-memory directory, whose offset is
 * the process's token. It goes when the process exits or execs, reaped or not, and stays while any
 * thread lives or the process is stopped. A token is random, so neither the reuse of a process id
 * nor a PID namespace can mislead it.
 *
 * No call is a cancellation point, and only one that fails changes errno. */
#ifndef SYS_LIVENESS_H
#define SYS_LIVENESS_H

#include <stdbool.h>
#include <stdint.h>

enum { TOKEN_PID_BITS = 22 }; /* Linux has no larger process ids */

struct sys_liveness {
    uint64_t token;        /* never zero */
    uint64_t directory[2]; /* processes see each other's locks only if these are equal */
};

/* The process has one lock, which it keeps while it has any holds. The caller serialises these
 * three. A child of fork() shares its parent's lock until it forgets it, and all holds with it. */
bool sys_liveness_hold(struct sys_liveness *out);
void sys_liveness_release(void);
void sys_liveness_forget(void);

/* True only if the process with this token is certainly gone. The caller has a hold. */
bool sys_liveness_has_ended(uint64_t token);

/* The id that the process has in its own PID namespace. */
static inline int token_process_id(uint64_t token)
{
    return (int)(token & ((1U << TOKEN_PID_BITS) - 1));
}

#endif
