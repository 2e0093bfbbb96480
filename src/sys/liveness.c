#include "sys/liveness.h"

#include "sys/shm.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct sys_liveness own;
static int directory_fd;
static unsigned holds;

static struct flock one_byte(short type, uint64_t offset)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = 1};
}

static bool take_lock(void)
{
    uint64_t random = 0;
    if (syscall(SYS_getrandom, &random, sizeof random, 0) < 0)
        return false;
    uint64_t token = random >> (TOKEN_PID_BITS + 2) << TOKEN_PID_BITS;
    token |= (uint64_t)getpid(); /* a valid offset, and not zero */
    int fd = sys_open(SHM_DIRECTORY, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return false;
    /* A directory cannot be opened for writing, so nobody can hold a lock that refuses this one. */
    struct flock lock = one_byte(F_RDLCK, token);
    struct stat status;
    if (fstat(fd, &status) != 0 || fcntl(fd, F_OFD_SETLK, &lock) != 0) {
        sys_close(fd);
        return false;
    }
    own = (struct sys_liveness){token, {status.st_dev, status.st_ino}};
    directory_fd = fd;
    return true;
}

bool sys_liveness_hold(struct sys_liveness *out)
{
    if (holds == 0 && !take_lock())
        return false;
    holds++;
    *out = own;
    return true;
}

void sys_liveness_release(void)
{
    if (--holds == 0)
        sys_close(directory_fd);
}

void sys_liveness_forget(void)
{
    if (holds > 0)
        sys_close(directory_fd);
    holds = 0;
}

bool sys_liveness_has_ended(uint64_t token)
{
    int saved = errno;
    struct flock lock = one_byte(F_WRLCK, token);
    bool ended = token != own.token && fcntl(directory_fd, F_OFD_GETLK, &lock) == 0 &&
                 lock.l_type == F_UNLCK;
    errno = saved;
    return ended;
}
