/* A list like list.h's, which may be read forwards without its writers' lock. One store to `next`
 * commits each change, so a writer that is killed half-way leaves the forward links whole.
 *
 * A reader may still stand on a link that has been removed. The caller must know that none does
 * before it reuses or frees that link. */
#ifndef BASE_OPEN_LIST_H
#define BASE_OPEN_LIST_H

#include "base/list.h"
#include "sys/atomic.h"

struct open_link {
    _Atomic distance_t next;
    distance_t prev; /* for writers alone */
};

static inline struct open_link *open_list_next(const struct open_link *link)
{
    return at_distance(link, sys_load(&link->next, ACQUIRE)); /* pairs with open_list_connect() */
}

/* For writers: true of a list with no members, and of a member that is in no list. */
static inline bool open_list_empty(const struct open_link *link)
{
    return link->prev == 0;
}

static inline void open_list_connect(struct open_link *first, struct open_link *second)
{
    sys_store(&first->next, distance_to(first, second), RELEASE); /* publishes `second` */
    second->prev = distance_to(second, first);
}

static inline void open_list_append(struct open_link *list, struct open_link *link)
{
    struct open_link *last = at_distance(list, list->prev);
    open_list_connect(link, list);
    open_list_connect(last, link);
}

/* Harmless on a link that is in no list. */
static inline void open_list_remove(struct open_link *link)
{
    if (!open_list_empty(link))
        open_list_connect(at_distance(link, link->prev), open_list_next(link));
    link->prev = 0;
}

#define open_list_for_each(at, list)                                                               \
    for (struct open_link * (at) = open_list_next(list); (at) != (list); (at) = open_list_next(at))

#endif
