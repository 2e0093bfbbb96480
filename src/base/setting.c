#include "base/setting.h"

#include "sys/clock.h"
#include "sys/io.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_SIZE = 48 }; /* longer than any valid value */

#define LONGEST_DURATION (SECOND * 3600 * 24 * 365)

size_t setting_text(const char *name, const char **text)
{
    static const char padding[] = " \t\r\n\"'";
    *text = sys_getenv(name);
    if (!*text)
        return 0;
    *text += strspn(*text, padding);
    size_t length = strlen(*text);
    while (length > 0 && strchr(padding, (*text)[length - 1]))
        length--;
    return length;
}

/* Copies the value, trimmed, in lower case and safe to print. Uses no locale. False if empty. */
static bool read_value(const char *name, char value[VALUE_SIZE])
{
    const char *text;
    size_t length = setting_text(name, &text);
    if (length >= VALUE_SIZE)
        length = VALUE_SIZE - 1;
    for (size_t i = 0; i < length; i++) {
        int c = (unsigned char)text[i];
        if (c < ' ' || c == 0x7f)
            c = c == '\t' ? ' ' : '?';
        value[i] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    value[length] = '\0';
    return length > 0;
}

static void complain(const char *name, const char *value, const char *expected, const char *forms)
{
    char line[256];
    (void)snprintf(line, sizeof line, "libphaser: ignoring %s=\"%s\": expected %s %s\n", name,
                   value, expected, forms);
    sys_write_stderr(line, strlen(line));
}

static int find_choice(const char *value, const char *choices)
{
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, ",");
        if (strlen(value) == length && strncmp(value, choices, length) == 0)
            return index;
        choices += length + strspn(choices + length, ", ");
    }
    return -1;
}

int setting_choice(const char *name, const char *choices, int fallback)
{
    char value[VALUE_SIZE];
    if (!read_value(name, value))
        return fallback;
    int index = find_choice(value, choices);
    if (index >= 0)
        return index;
    complain(name, value, "one of", choices);
    return fallback;
}

bool setting_switch(const char *name, bool fallback)
{
    return setting_choice(name, "0, 1, off, on, no, yes, false, true", fallback) % 2 == 1;
}

/* Zero if `name` is not a unit. */
static int64_t unit_ns(const char *name)
{
    static const struct {
        int64_t ns;
        const char *names;
    } units[] = {
        {1, "ns, nsec, nanosecond, nanoseconds"},
        {MICROSECOND, "us, usec, \u00b5s, \u03bcs, microsecond, microseconds"},
        {MILLISECOND, "ms, msec, millisecond, milliseconds"},
        {SECOND, "s, sec, secs, second, seconds"},
        {60 * SECOND, "m, min, mins, minute, minutes"},
        {3600 * SECOND, "h, hr, hour, hours"},
    };
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (find_choice(name, units[i].names) >= 0)
            return units[i].ns;
    return 0;
}

/* Negative if `text` is not a duration. strtod() would read the point by the program's locale. */
static int64_t parse_duration(const char *text)
{
    if (find_choice(text, "0, off") >= 0)
        return 0;
    double number = 0;
    double divisor = 1;
    int digits = 0;
    for (bool fraction = false; (*text >= '0' && *text <= '9') || (*text == '.' && !fraction);
         text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        number = number * 10 + (*text - '0');
        divisor *= fraction ? 10 : 1;
        digits++;
    }
    int64_t unit = unit_ns(text + strspn(text, " "));
    double ns = number * (double)unit / divisor;
    return digits > 0 && unit > 0 && ns <= (double)LONGEST_DURATION ? (int64_t)ns : -1;
}

int64_t setting_duration(const char *name, int64_t fallback)
{
    char value[VALUE_SIZE];
    if (!read_value(name, value))
        return fallback;
    int64_t ns = parse_duration(value);
    if (ns >= 0)
        return ns;
    complain(name, value, "0, or a time of up to a year such as 50us or 1.5s, in",
             "ns, us, ms, s, min or h");
    return fallback;
}

/* MPI's launchers come first, as one that runs within a Slurm task inherits that task's number. */
int setting_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK",
                                        "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE",
                                        "FLUX_TASK_RANK",       "SLURM_PROCID"};
    enum { MOST_DIGITS = 9 };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value;
        size_t length = setting_text(names[i], &value);
        if (length > 0 && length <= MOST_DIGITS && strspn(value, "0123456789") == length)
            return (int)strtol(value, NULL, 10);
    }
    return -1;
}
