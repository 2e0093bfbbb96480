/* What reports need of the system: names, a socket and files. No call changes errno, raises a
 * signal or is a cancellation point. */
#ifndef SYS_REPORT_H
#define SYS_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HOST_NAME_SIZE = 65 };

void sys_host_name(char name[static HOST_NAME_SIZE]);

/* The absolute path, for free(), of the program or library that holds `address`, which is then made
 * relative to it. NULL if there is none, or no memory. */
char *sys_module_at(uintptr_t *address);

/* Connects to a local socket, and sends the text. False if that fails. */
bool sys_send(const char *socket_path, const char *text, size_t length);

/* Makes a folder unless it exists, and gives its absolute path for free(). Returns 0 or an errno.
 */
int sys_make_folder(const char *path, char **absolute);

bool sys_file_exists(const char *path);

/* A reader finds the old text or the new, even if the process is killed. Returns 0 or an errno. */
int sys_replace_file(const char *path, const char *text, size_t length);

#endif
