#include "lines.h"

#include "input.h"
#include "message.h"
#include "sites.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads up to `most` hexadecimal digits, and returns their end. */
static const char *read_hex(const char *at, const char *end, int most, uint64_t *value)
{
    static const char digits[] = "0123456789abcdef";
    const char *digit;
    for (*value = 0; most-- > 0 && at < end && (digit = memchr(digits, *at, sizeof digits - 1));
         at++)
        *value = *value << 4 | (uint64_t)(digit - digits);
    return at;
}

/* Reads from an opening quote to just past the closing one, or to the end of the line. The path is
 * left empty unless it is whole. */
static const char *read_quoted(const char *at, const char *end, char path[static PATH_MAX])
{
    size_t length = 0;
    bool is_whole = true;
    for (at++; at < end && *at != '"' && *at != '\n';) {
        uint64_t byte = (unsigned char)*at++;
        if (byte == '\\' && at < end && *at == 'x')
            at = read_hex(at + 1, end, 2, &byte);
        else if (byte == '\\' && at < end && *at != '\n')
            byte = (unsigned char)*at++;
        is_whole = is_whole && byte != 0 && length < PATH_MAX - 1;
        if (is_whole)
            path[length++] = (char)byte;
    }
    bool is_closed = at < end && *at == '"';
    path[is_whole && is_closed ? length : 0] = '\0';
    return at + is_closed;
}

/* Finds the first site from `*after` on, which then lies from `*start` to the new `*after`. */
static const struct site *next_site(const char **start, const char **after, const char *end)
{
    for (const char *at = *after; at < end;) {
        if (*at != '"') {
            at += *at == '\\' && at + 1 < end ? 2 : 1;
            continue;
        }
        char path[PATH_MAX];
        *start = at;
        at = read_quoted(at, end, path);
        if (*path == '/' && end - at > 3 && memcmp(at, "+0x", 3) == 0) {
            uint64_t offset;
            *after = read_hex(at + 3, end, 16, &offset);
            if (*after > at + 3)
                return sites_find(path, offset);
        }
    }
    return NULL;
}

bool lines_write(int fd, const char *text, size_t length)
{
    const char *end = text + length;
    const char *start;
    for (const char *after = text; next_site(&start, &after, end);)
        continue;
    char *result;
    size_t size;
    FILE *stream = must(open_memstream(&result, &size));
    sites_look_up();
    const struct site *site;
    for (const char *after = text; (site = next_site(&start, &after, end)); text = after) {
        (void)fwrite(text, 1, (size_t)((site->label ? start : after) - text), stream);
        (void)fputs(site->label ? site->label : "", stream);
    }
    (void)fwrite(text, 1, (size_t)(end - text), stream);
    (void)fclose(stream);
    bool written = write_all(fd, must(result), size);
    int error = errno;
    free(result);
    sites_explain();
    errno = error;
    return written;
}

/* Lines are passed on as they come, so that it can follow a growing log. */
bool lines_filter(const char *name)
{
    int fd = strcmp(name, "-") == 0 ? dup(STDIN_FILENO) : open(name, O_RDONLY | O_CLOEXEC);
    struct input input = {0};
    ssize_t got = -1;
    while (fd >= 0 && got != 0 && (got = input_read(&input, fd)) >= 0) {
        const char *last = memrchr(input.data + input.length - got, '\n', (size_t)got);
        size_t whole = got == 0 ? input.length : last ? (size_t)(last + 1 - input.data) : 0;
        if (!lines_write(STDOUT_FILENO, input.data, whole))
            fail("cannot write: %s", strerror(errno));
        input.length -= whole;
        memmove(input.data, input.data + whole, input.length);
    }
    if (got < 0) {
        const char *cause = strerror(errno);
        char *shown = escaped(name);
        say("cannot read \"%s\": %s", shown, cause);
        free(shown);
    }
    free(input.data);
    if (fd >= 0)
        close(fd);
    return got == 0;
}
