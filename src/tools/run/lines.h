/* Rewrites the call sites in reports. A site is a quoted absolute path, followed directly by +0x
 * and an offset. Names are quoted too, so one that looks like a site is left alone. */
#ifndef RUN_LINES_H
#define RUN_LINES_H

#include <stdbool.h>
#include <stddef.h>

/* Writes whole lines in one piece. Returns false, with errno, if it cannot. */
bool lines_write(int fd, const char *text, size_t length);

/* Copies a file, or "-" for standard input, to standard output. Says why if it returns false. */
bool lines_filter(const char *name);

#endif
