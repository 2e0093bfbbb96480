#include "sys/io.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* write() is a cancellation point, but ThreadSanitizer must see it to order an eventfd's reader. */
static void write_all(int fd, const char *data, size_t length)
{
    int saved = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (length > 0) {
        ssize_t written = write(fd, data, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            break;
        data += written;
        length -= (size_t)written;
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
}

const char *sys_getenv(const char *name)
{
    return secure_getenv(name);
}

void sys_write_stderr(const char *text, size_t length)
{
    write_all(STDERR_FILENO, text, length);
}

bool sys_fd_is_open(int fd)
{
    int saved = errno;
    bool is_open = fcntl(fd, F_GETFD) != -1;
    errno = saved;
    return is_open;
}

void sys_eventfd_post(int fd)
{
    const uint64_t one = 1;
    write_all(fd, (const char *)&one, sizeof one);
}
