/* What phaser-run writes, and how it fails. */
#ifndef RUN_MESSAGE_H
#define RUN_MESSAGE_H

#include "sys/compiler.h"

#include <stdbool.h>
#include <stdio.h>

/* As for env(1). */
enum { STATUS_FAILED = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

/* One line on standard error, after the command's name. */
PRINTF_LIKE(1) void say(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void fail(const char *format, ...);

/* Fails if an allocation returned NULL. */
void *must(void *memory);

/* These return memory from malloc(). Escapes are those of the library's reports. */
PRINTF_LIKE(1) char *formatted(const char *format, ...);
char *escaped(const char *text);

/* In one write() if the descriptor takes it, so that the reports of ranks do not mingle. */
bool write_all(int fd, const char *data, size_t length);

#endif
