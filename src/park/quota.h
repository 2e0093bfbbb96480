/* Whether the process's CPU quota makes spinning cost the team its own time.
 *
 * A quota can change while a program runs, and costs several system calls to read. Only a waiter
 * that has spun or yielded in vain reads it, and ever more seldom while it stays the
 * same. A team that a quota throttles has such waits. The answer is only a hint. */
#ifndef PARK_QUOTA_H
#define PARK_QUOTA_H

#include "park/waiter.h"

void quota_refresh(int64_t now_ns);

/* Whether the parties, or the threads that have waited lately, can use more CPUs than the
 * quota has. */
bool quota_is_tight(struct waiter *waiter, unsigned parties, int64_t now_ns);

#endif
