/* Sleeping on a word. No call changes errno or is a cancellation point. */
#ifndef SYS_FUTEX_H
#define SYS_FUTEX_H

#include <stdbool.h>
#include <stdint.h>

/* Sleeps if *word is `expected`, until a wake whose `groups` has a bit in common with ours, the
 * monotonic deadline (or NEVER), a signal, or for no reason. `groups` is never zero. `shared` says
 * that other processes map the word. */
void sys_futex_wait(_Atomic uint32_t *word, uint32_t expected, uint32_t groups, int64_t deadline_ns,
                    bool shared);

/* Wakes up to `most` sleepers, and returns how many. */
int sys_futex_wake(_Atomic uint32_t *word, uint32_t groups, int most, bool shared);

/* Sleeps until the monotonic deadline or a signal. Nobody wakes it. */
void sys_nap(int64_t deadline_ns);

#endif
