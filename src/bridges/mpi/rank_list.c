#include "rank_list.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_HOSTS = 8, MOST_RANGES = 6 /* in a line */ };

struct list {
    char *out;
    size_t length;
    const struct rank_map *map;
    const bool *present;
    int hosts[MOST_HOSTS]; /* that get a line each; the last line has the rest */
    int host_count;
};

__attribute__((format(printf, 2, 3))) static void add(struct list *list, const char *format, ...)
{
    size_t room = RANK_LIST_BYTES - list->length;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(list->out + list->length, room, format, arguments);
    va_end(arguments);
    list->length += length < room ? length : room - 1;
}

/* The line that names `rank`, or -1. */
static int line_of(const struct list *list, int rank)
{
    if (rank >= list->map->ranks || list->present[rank])
        return -1;
    int line = 0;
    while (line < list->host_count && list->hosts[line] != list->map->places[rank].host)
        line++;
    return line;
}

static int count_ranks(const struct list *list, int line)
{
    int count = 0;
    for (int rank = 0; rank < list->map->ranks; rank++)
        count += line_of(list, rank) == line;
    return count;
}

static void add_ranks(struct list *list, int line)
{
    const struct rank_place *places = list->map->places;
    int left = count_ranks(list, line);
    add(list, "\n  late or stuck: %s ", left == 1 ? "rank" : "ranks");
    for (int rank = 0, ranges = 0; left > 0 && ranges < MOST_RANGES; rank++) {
        if (line_of(list, rank) != line)
            continue;
        int first = rank;
        while (line_of(list, rank + 1) == line &&
               places[rank + 1].job_rank == places[rank].job_rank + 1)
            rank++;
        add(list, "%s%d", ranges++ > 0 ? ", " : "", places[first].job_rank);
        if (rank > first)
            add(list, "-%d", places[rank].job_rank);
        left -= rank - first + 1;
    }
    if (left > 0)
        add(list, " and %d more", left);
}

/* Escapes whatever could steer a terminal, or pass for another line. */
static void add_host(struct list *list, const char *name)
{
    for (int i = 0; i < HOST_NAME_BYTES && name[i]; i++) {
        unsigned char byte = (unsigned char)name[i];
        add(list, byte < ' ' || byte > '~' || byte == '\\' ? "\\x%02x" : "%c", byte);
    }
}

void rank_list_write(char *out, const struct rank_map *map, const bool *present)
{
    struct list list = {.out = out, .map = map, .present = present};
    *out = '\0';
    for (int rank = 0; rank < map->ranks && list.host_count < MOST_HOSTS; rank++)
        if (line_of(&list, rank) == list.host_count)
            list.hosts[list.host_count++] = map->places[rank].host;
    for (int line = 0; line < list.host_count; line++) {
        add_ranks(&list, line);
        add(&list, " on ");
        add_host(&list, map->hosts[list.hosts[line]]);
    }
    if (count_ranks(&list, MOST_HOSTS) > 0) {
        add_ranks(&list, MOST_HOSTS);
        add(&list, " on other hosts");
    }
}
