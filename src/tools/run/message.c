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

/* text_quote() takes a name's length at a time, so longer text is split between characters. */
static size_t piece_length(const char *text)
{
    size_t length = strnlen(text, PHASER_MAX_NAME - 3);
    while (length < PHASER_MAX_NAME && (text[length] & 0xc0) == 0x80)
        length++;
    return length;
}

char *escaped(const char *text)
{
    size_t size = 4 * strlen(text) + sizeof "\"\"";
    char *result = must(calloc(size, 1));
    for (size_t used = 0; *text; text += piece_length(text)) {
        char piece[PHASER_MAX_NAME + 1] = "";
        memcpy(piece, text, piece_length(text));
        struct text quoted = {.buffer = result + used, .size = size - used};
        text_quote(&quoted, piece);
        memmove(quoted.buffer, quoted.buffer + 1, quoted.length - 2);
        used += quoted.length - 2;
        result[used] = '\0';
    }
    return result;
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
