/* Writes a report into a buffer as snprintf does: what does not fit is counted and dropped, and
 * what fits always ends in a null byte. Users' names enter only through text_quote(). */
#ifndef INSPECT_TEXT_H
#define INSPECT_TEXT_H

#include "core/object.h"

struct text {
    char *buffer;
    size_t size;
    size_t length;      /* of the whole report so far */
    char *first_buffer; /* NULL unless the text may outgrow it, and move to the heap */
};

/* Declares a text for text_print(). The usual report needs no memory but this much stack. */
#define GROWING_TEXT(name)                                                                         \
    char name##_room[1024];                                                                        \
    struct text name = {name##_room, sizeof name##_room, 0, name##_room}

PRINTF_LIKE(2) void text_add(struct text *text, const char *format, ...);

/* A name in quotes, with escapes for whatever could end the quotes or the line, or steer a
 * terminal. */
void text_quote(struct text *text, const char *name);

/* `phaser "name"`, or without a name its address, which is also what the probes give. */
void text_phaser(struct text *text, const char *name, const void *address);

/* A time to three figures, such as "12.5 ms", padded on the left to `width`. */
void text_duration(struct text *text, int width, uint64_t ns);

/* Prints a growing text to standard error in one piece, so that reports do not mingle, and frees
 * it. If memory ran out, the report is cut short. */
void text_print(struct text *text);

/* Terminates the copy even if the name is changing. */
void copy_name(char copy[static PHASER_MAX_NAME + 1], const char *name);

static inline const char *plural(uint64_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

#endif
