/**
 * phaser - a reusable barrier whose parties join and leave
 *
 * A phaser counts parties through numbered phases. A phase completes when every party has arrived:
 * the last arrival runs the advance callback, and then everyone who waits is released. Parties are
 * anonymous counts, as in java.util.concurrent.Phaser, or handles, which add signal-only and
 * wait-only modes, reductions and names. Phasers form trees that share one phase.
 *
 * <phaser.h> gives every C call but those of <phaser/mpi.h> and <phaser/hwloc.h>. Link with the
 * flags of `pkg-config --libs phaser`.
 *
 * A call returns a phase or a count (zero or more), or a negative code. A call that is refused
 * changes nothing. Any call may run at the same time as any other, except that one thread at a time
 * uses a handle, and no call may start on an object that is being destroyed. Where a page lists
 * PHASER_TERMINATED, a shared phaser may give PHASER_PEER_DIED instead.
 *
 * Environment:
 * @PHASER_WAIT_POLICY: adaptive (the default), active or passive
 * @PHASER_SPIN: the longest that a wait spins, such as 50us
 * @PHASER_WATCHDOG: a time, such as 30s, after which a waiter reports who is missing
 * @PHASER_STATS: 1 prints a table of statistics at exit
 * @PHASER_STATS_DIR: a folder in which each process keeps its statistics as it runs
 */
#ifndef PHASER_H
#define PHASER_H

#include <phaser/core.h>
#include <phaser/inspect.h>
#include <phaser/notify.h>
#include <phaser/party.h>
#include <phaser/reduce.h>
#include <phaser/result.h>
#include <phaser/shared.h>
#include <phaser/sum.h>
#include <phaser/tree.h>
#include <phaser/wait.h>
#include <phaser/wrap.h>

#endif
