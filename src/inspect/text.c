#include "inspect/text.h"

#include "sys/memory.h"
#include "sys/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PIECE = PHASER_MAX_NAME + 128 }; /* more than any one text_add() writes */

void text_free(const struct text *text)
{
    if (text->buffer != text->first_buffer)
        sys_free(text->buffer);
}

/* Without memory the text stays as it is, and never grows again once something has been lost. */
static void make_room(struct text *text)
{
    if (!text_is_whole(text) || text->size - text->length > LONGEST_PIECE)
        return;
    char *larger = sys_alloc(2 * text->size, 1);
    if (!larger)
        return;
    memcpy(larger, text->buffer, text->length);
    text_free(text);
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

void text_append(struct text *text, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += LONGEST_PIECE)
        text_add(text, "%.*s", length - at < LONGEST_PIECE ? (int)(length - at) : LONGEST_PIECE,
                 bytes + at);
}

enum { MALFORMED = 0xfffd };

/* Reads one UTF-8 character of a string, and returns its length. A malformed one is a single byte.
 */
static size_t decode(const unsigned char *at, uint32_t *out)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *out = *at < 0x80 ? *at : MALFORMED;
    if (*at < 0xc0 || *at > 0xf4)
        return 1;
    size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
    uint32_t code = *at & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 1;
        code = code << 6 | (at[i] & 0x3fU);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 1;
    *out = code;
    return length;
}

/* Not controls, line separators, or the marks that reorder a line. */
static bool is_printable(uint32_t code)
{
    return code >= ' ' && (code < 0x7f || code > 0x9f) && (code < 0x2028 || code > 0x202e) &&
           (code < 0x2066 || code > 0x2069) && code != MALFORMED;
}

static void add_escaped(struct text *text, const char *name, bool is_json)
{
    const char *run = name; /* of characters that need no escape */
    for (size_t length; *name; name += length) {
        uint32_t code;
        length = decode((const unsigned char *)name, &code);
        if (is_printable(code) && code != '"' && code != '\\')
            continue;
        text_append(text, run, (size_t)(name - run));
        run = name + length;
        if (is_printable(code))
            text_add(text, "\\%c", *name);
        else if (is_json)
            text_add(text, "\\u%04x", code);
        else
            for (const char *byte = name; byte < run; byte++)
                text_add(text, "\\x%02x", (unsigned char)*byte);
    }
    text_append(text, run, (size_t)(name - run));
}

static void add_quoted(struct text *text, const char *name, bool is_json)
{
    text_add(text, "\"");
    add_escaped(text, name, is_json);
    text_add(text, "\"");
}

void text_escape(struct text *text, const char *name)
{
    add_escaped(text, name, false);
}

void text_quote(struct text *text, const char *name)
{
    add_quoted(text, name, false);
}

void text_json(struct text *text, const char *name)
{
    if (name && *name)
        add_quoted(text, name, true);
    else
        text_add(text, "null");
}

char *locate_site(const void *site, uintptr_t *offset)
{
    *offset = site ? (uintptr_t)site - 1 : 0;
    return site ? sys_module_at(offset) : NULL;
}

void text_site(struct text *text, const void *site)
{
    uintptr_t offset;
    char *module = locate_site(site, &offset);
    if (module)
        text_quote(text, module);
    text_add(text, "%s0x%" PRIxPTR, module ? "+" : "", offset);
    free(module);
}

void text_phaser(struct text *text, const char *name, const void *address)
{
    text_add(text, "phaser ");
    if (*name)
        text_quote(text, name);
    else
        text_add(text, "%p", address);
}

void text_party(struct text *text, const phaser_party_stats_t *row)
{
    if (row->kind == PHASER_KIND_OTHERS) {
        text_add(text, "other parties");
        return;
    }
    if (*row->name)
        text_quote(text, row->name);
    else
        text_add(text, "%s", row->kind == PHASER_KIND_THREAD ? "anonymous" : "unnamed party");
    text_add(text, ", thread %d", row->thread_id);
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

void copy_name(char copy[static PHASER_MAX_NAME + 1], const char *name)
{
    size_t length = strnlen(name, PHASER_MAX_NAME);
    memcpy(copy, name, length);
    copy[length] = '\0';
}
