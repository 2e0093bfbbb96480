#include "sys/futex.h"

#include "sys/clock.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* From <linux/futex.h>, which does not come with musl. They are the same on every architecture. */
enum { FUTEX_WAIT_BITSET = 9, FUTEX_WAKE_BITSET = 10, FUTEX_PRIVATE_FLAG = 128 };

static long futex(_Atomic uint32_t *word, int op, bool shared, uint32_t value, uint32_t groups,
                  const struct timespec *deadline)
{
    int saved = errno;
    long result = syscall(SYS_futex, word, shared ? op : op | FUTEX_PRIVATE_FLAG, value, deadline,
                          NULL, groups);
    errno = saved;
    return result;
}

void sys_futex_wait(_Atomic uint32_t *word, uint32_t expected, uint32_t groups, int64_t deadline_ns,
                    bool shared)
{
    /* The bitset form takes an absolute time, so a signal cannot stretch the deadline. */
    struct timespec deadline = {.tv_sec = deadline_ns / SECOND, .tv_nsec = deadline_ns % SECOND};
    futex(word, FUTEX_WAIT_BITSET, shared, expected, groups,
          deadline_ns == NEVER ? NULL : &deadline);
}

int sys_futex_wake(_Atomic uint32_t *word, uint32_t groups, int most, bool shared)
{
    return (int)futex(word, FUTEX_WAKE_BITSET, shared, (uint32_t)most, groups, NULL);
}

void sys_nap(int64_t deadline_ns)
{
    _Atomic uint32_t nobody_wakes = 0;
    sys_futex_wait(&nobody_wakes, 0, 1, deadline_ns, false);
}
