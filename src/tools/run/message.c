#include "message.h"

#include "inspect/text.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static void say_list(const char *format, va_list arguments)
{
    char line[8192];
    (void)vsnprintf(line, sizeof line, format, arguments);
    (void)dprintf(STDERR_FILENO, "phaser-run: %s\n", line);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    exit(STATUS_FAILED);
}

void *must(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

char *formatted(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}

char *escaped(const char *text)
{
    struct text result = {.size = strlen(text) * strlen("\\x00") + 1};
    result.buffer = must(calloc(result.size, 1));
    text_escape(&result, text);
    return result.buffer;
}

bool write_all(int fd, const char *data, size_t length)
{
    while (length > 0) {
        ssize_t written = write(fd, data, length);
        if (written >= 0) {
            data += written;
            length -= (size_t)written;
        } else if (errno != EAGAIN || poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1) < 0) {
            return false;
        }
    }
    return true;
}
