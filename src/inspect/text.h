/* Writes a report into a buffer as snprintf does: what does not fit is counted and dropped, and
 * what fits always ends in a null byte. Users' names enter only through the calls that escape them.
 */
#ifndef INSPECT_TEXT_H
#define INSPECT_TEXT_H

#include "core/object.h"

#include <phaser/inspect.h>

struct text {
    char *buffer;
    size_t size;
    size_t length;      /* of the whole report so far */
    char *first_buffer; /* NULL unless the text may outgrow it, and move to the heap */
};

/* Declares a text for report_print() or text_free(). The usual report needs no memory but this much
 * stack. */
#define GROWING_TEXT(name)                                                                         \
    char name##_room[1024];                                                                        \
    struct text name = {name##_room, sizeof name##_room, 0, name##_room}

PRINTF_LIKE(2) void text_add(struct text *text, const char *format, ...);

/* Any number of bytes, as they are. */
void text_append(struct text *text, const char *bytes, size_t length);

/* A name, with escapes for whatever could end quotes or the line, or steer a terminal. */
void text_escape(struct text *text, const char *name);

/* The same in quotes. */
void text_quote(struct text *text, const char *name);

/* A name as a JSON string, or null if it is empty or NULL. Malformed UTF-8 becomes U+FFFD. */
void text_json(struct text *text, const char *name);

/* Finds a call site, which is a return address. Gives the path of its module for free(), or NULL,
 * and an `offset` within the call instruction, as addr2line takes it. */
char *locate_site(const void *site, uintptr_t *offset);

/* Both, as `"path"+0x11a8`, which phaser-run turns into a source line. */
void text_site(struct text *text, const void *site);

/* `phaser "name"`, or without a name its address, which is also what the probes give. */
void text_phaser(struct text *text, const char *name, const void *address);

/* A party of the statistics, by its name and its thread. */
void text_party(struct text *text, const phaser_party_stats_t *row);

/* A time to three figures, such as "12.5 ms", padded on the left to `width`. */
void text_duration(struct text *text, int width, uint64_t ns);

static inline bool text_is_whole(const struct text *text)
{
    return text->length < text->size;
}

void text_free(const struct text *text);

/* Terminates the copy even if the name is changing. */
void copy_name(char copy[static PHASER_MAX_NAME + 1], const char *name);

static inline const char *plural(uint64_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

#endif
