#include "sys/life.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A main thread keeps its id until its whole process has ended and been reaped. */
static bool is_zombie(int thread_id)
{
    char path[48];
    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/stat", thread_id, thread_id);
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char stat[64] = ""; /* reaches past the state in "id (name) state", and only numbers follow */
    syscall(SYS_read, fd, stat, sizeof stat - 1);
    syscall(SYS_close, fd);
    const char *name_end = strrchr(stat, ')');
    return name_end && strncmp(name_end, ") Z", 3) == 0;
}

bool sys_thread_has_exited(int thread_id)
{
    int saved = errno;
    /* musl's sched_getscheduler() always fails. */
    bool exited =
        (syscall(SYS_sched_getscheduler, thread_id) < 0 && errno == ESRCH) || is_zombie(thread_id);
    errno = saved;
    return exited;
}

int sys_own_process_id(void)
{
    return getpid();
}

void sys_on_process_exit(void (*function)(void))
{
    (void)atexit(function);
}
