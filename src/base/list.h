/* A circular, doubly linked, intrusive list. Links hold distances, not addresses, so a list works
 * wherever its memory is mapped, and a zeroed link is an empty list. The caller does the locking.
 */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The distance from one object to another, with wrap-around. */
typedef uintptr_t distance_t;

static inline distance_t distance_to(const void *from, const void *to)
{
    return (uintptr_t)to - (uintptr_t)from;
}

static inline void *at_distance(const void *from, distance_t distance)
{
    return (void *)((uintptr_t)from + distance); /* NOLINT(performance-no-int-to-ptr) */
}

#define container_of(pointer, type, member)                                                        \
    ((type *)at_distance(pointer, 0 - offsetof(type, member)))

struct link {
    distance_t next, prev;
};

static inline struct link *list_next(const struct link *link)
{
    return at_distance(link, link->next);
}

static inline struct link *list_prev(const struct link *link)
{
    return at_distance(link, link->prev);
}

/* True of a list with no members, and of a member that is in no list. */
static inline bool list_empty(const struct link *link)
{
    return link->next == 0;
}

static inline void list_connect(struct link *first, struct link *second)
{
    first->next = distance_to(first, second);
    second->prev = distance_to(second, first);
}

static inline void list_append(struct link *list, struct link *link)
{
    list_connect(list_prev(list), link);
    list_connect(link, list);
}

/* Harmless on a link that is in no list. */
static inline void list_remove(struct link *link)
{
    list_connect(list_prev(link), list_next(link));
    list_connect(link, link);
}

/* The body may remove the current link. */
#define list_for_each(at, list)                                                                    \
    for (struct link * (at) = list_next(list), *at##_next = list_next(at); (at) != (list);         \
         (at) = at##_next, at##_next = list_next(at))

#endif
