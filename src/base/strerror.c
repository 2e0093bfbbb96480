#include <phaser/result.h>

static const char *const sentences[] = {
    [0] = "The call succeeded.",
    [-PHASER_TERMINATED] = "The phaser has terminated.",
    [-PHASER_TIMED_OUT] = "The wait timed out before the phase completed.",
    [-PHASER_CANCELLED] = "The wait was cancelled before the phase completed.",
    [-PHASER_INVALID] = "An argument or option is invalid, or the party's mode forbids the call.",
    [-PHASER_NOT_REGISTERED] = "No registered party is left to arrive in this phase.",
    [-PHASER_TOO_MANY_PARTIES] = "Too many parties: one phaser holds 65,535, and a tree more.",
    [-PHASER_DEADLOCK] = "The call would deadlock: it waits for the callback that made it.",
    [-PHASER_BUSY] = "The object is busy: a thread is still blocked on it.",
    [-PHASER_NO_MEMORY] = "There is not enough memory.",
    [-PHASER_PEER_DIED] = "A peer process died while it held parties.",
    [-PHASER_MISMATCH] = "The parties disagree on a reduction, or on a shared phaser's options.",
    [-PHASER_UNSUPPORTED] = "This feature cannot cross processes.",
    [-PHASER_SYSTEM_ERROR] = "A system call failed; errno has the cause.",
    [-PHASER_SEGMENT_FULL] = "The shared phaser is full: raise max_handles or max_reduce_bytes.",
    [-PHASER_SEGMENT_TRUNCATED] = "The shared memory is truncated: it is too short for its phaser.",
    [-PHASER_SEGMENT_FOREIGN] = "The shared memory is foreign: it does not hold a phaser.",
    [-PHASER_SEGMENT_VERSION] = "The shared memory holds a phaser of another layout version.",
    [-PHASER_THREAD_LEVEL] =
        "At this MPI thread level, the main thread must make or serve the call.",
    [-PHASER_MPI_ERROR] = "An MPI call failed.",
};

const char *phaser_strerror(int code)
{
    if (code <= -(int)(sizeof sentences / sizeof *sentences))
        return "The code is not one of libphaser's.";
    return sentences[code < 0 ? -code : 0];
}
