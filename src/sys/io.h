/* The environment and file descriptors. No call changes errno or is a cancellation point. */
#ifndef SYS_IO_H
#define SYS_IO_H

#include <stdbool.h>
#include <stddef.h>

/* NULL if unset, and in a set-user-id program. */
const char *sys_getenv(const char *name);

void sys_write_stderr(const char *text, size_t length);

bool sys_fd_is_open(int fd);
void sys_eventfd_post(int fd);

#endif
