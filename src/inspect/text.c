#include "inspect/text.h"

#include "sys/io.h"
#include "sys/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_PIECE = PHASER_MAX_NAME + 128 }; /* more than any one text_add() writes */

static void free_buffer(const struct text *text)
{
    if (text->buffer != text->first_buffer)
        sys_free(text->buffer);
}

/* Without memory the text stays as it is, and never grows again once something has been lost. */
static void make_room(struct text *text)
{
    if (text->length >= text->size || text->size - text->length > LONGEST_PIECE)
        return;
    char *larger = sys_alloc(2 * text->size, 1);
    if (!larger)
        return;
    memcpy(larger, text->buffer, text->length);
    free_buffer(text);
    text->buffer = larger;
    text->size *= 2;
}

void text_add(struct text *text, const char *format, ...)
{
    if (text->first_buffer)
        make_room(text);
    size_t room = text->length < text->size ? text->size - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(room ? text->buffer + text->length : NULL, room, format, arguments);
    va_end(arguments);
    sys_assert(length <= LONGEST_PIECE);
    text->length += length > 0 ? (size_t)length : 0;
}

/* Controls, line separators, and the marks that reorder a line. */
static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The length of the UTF-8 character at `at`, or 0 if it is malformed or needs an escape. */
static size_t plain_length(const unsigned char *at, size_t available)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80)
        return !is_control(*at) && *at != '"' && *at != '\\';
    size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
    if (*at < 0xc0 || *at > 0xf4 || length > available)
        return 0;
    uint32_t code = *at & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool valid = code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return valid && !is_control(code) ? length : 0;
}

void text_quote(struct text *text, const char *name)
{
    const unsigned char *at = (const unsigned char *)name;
    const unsigned char *end = at + strnlen(name, PHASER_MAX_NAME);
    text_add(text, "\"");
    while (at < end) {
        const unsigned char *run = at;
        for (size_t length; at < end && (length = plain_length(at, (size_t)(end - at)));)
            at += length;
        if (at > run)
            text_add(text, "%.*s", (int)(at - run), (const char *)run);
        else if (*at == '"' || *at == '\\')
            text_add(text, "\\%c", *at++);
        else
            text_add(text, "\\x%02x", *at++);
    }
    text_add(text, "\"");
}

void text_phaser(struct text *text, const char *name, const void *address)
{
    text_add(text, "phaser ");
    if (*name)
        text_quote(text, name);
    else
        text_add(text, "%p", address);
}

/* In integers, because printf writes the point by the program's locale. */
void text_duration(struct text *text, int width, uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    uint64_t scale = 1;
    for (; ns / scale >= 1000 && scale < SECOND; scale *= 1000)
        unit++;
    unsigned long long whole = ns / scale;
    unsigned hundredths = (unsigned)(ns % scale * 100 / scale);
    char figure[40];
    if (whole >= 100 || unit == 0)
        (void)snprintf(figure, sizeof figure, "%llu %s", whole, units[unit]);
    else if (whole >= 10)
        (void)snprintf(figure, sizeof figure, "%llu.%u %s", whole, hundredths / 10, units[unit]);
    else
        (void)snprintf(figure, sizeof figure, "%llu.%02u %s", whole, hundredths, units[unit]);
    text_add(text, "%*s", width, figure);
}

void text_print(struct text *text)
{
    if (text->length >= text->size) {
        text->length = text->size;
        text->buffer[text->length - 1] = '\n';
    }
    if (text->length > 0)
        sys_write_stderr(text->buffer, text->length);
    free_buffer(text);
}

void copy_name(char copy[static PHASER_MAX_NAME + 1], const char *name)
{
    size_t length = strnlen(name, PHASER_MAX_NAME);
    memcpy(copy, name, length);
    copy[length] = '\0';
}
