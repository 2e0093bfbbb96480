/* What calls return: a phase or a count (zero or more), or one of these negative codes. */
#ifndef PHASER_RESULT_H
#define PHASER_RESULT_H

#ifdef __cplusplus
#define PHASER_API extern "C" __attribute__((visibility("default")))
#else
#define PHASER_API __attribute__((visibility("default")))
#endif

enum {
    PHASER_TERMINATED = -1,         /* the phaser has ended */
    PHASER_TIMED_OUT = -2,          /* the deadline passed; an earlier arrival still counts */
    PHASER_CANCELLED = -3,          /* the token was cancelled; an earlier arrival still counts */
    PHASER_INVALID = -4,            /* a bad argument, or a call that the party's mode forbids */
    PHASER_NOT_REGISTERED = -5,     /* an arrival where no party is left to arrive */
    PHASER_TOO_MANY_PARTIES = -6,   /* more than PHASER_MAX_PARTIES on one phaser */
    PHASER_DEADLOCK = -7,           /* a call from a callback that could never return */
    PHASER_BUSY = -8,               /* destroy while a thread is blocked on the object */
    PHASER_NO_MEMORY = -9,          /* an allocation failed */
    PHASER_PEER_DIED = -10,         /* a process died holding parties, which ended the phaser */
    PHASER_MISMATCH = -11,          /* parties disagree on a reduction, or processes on options */
    PHASER_UNSUPPORTED = -12,       /* the feature cannot cross processes */
    PHASER_SYSTEM_ERROR = -13,      /* a system call failed; errno has the cause */
    PHASER_SEGMENT_FULL = -14,      /* past a limit that the creator of a shared phaser set */
    PHASER_SEGMENT_TRUNCATED = -15, /* the shared memory is shorter than its phaser */
    PHASER_SEGMENT_FOREIGN = -16,   /* the shared memory holds something else */
    PHASER_SEGMENT_VERSION = -17,   /* the shared memory has another layout version */
    PHASER_THREAD_LEVEL = -18,      /* only MPI's main thread can do it, and has not */
    PHASER_MPI_ERROR = -19          /* an MPI call failed */
};

/**
 * phaser_strerror - explain a result
 *
 * Return: a static sentence that names the cause of @code. Never NULL.
 */
PHASER_API const char *phaser_strerror(int code);

#endif
