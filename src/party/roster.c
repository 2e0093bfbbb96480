#include "party/roster.h"

#include "party/combine.h"
#include "party/lead.h"
#include "sys/memory.h"

static int take_seat(phaser_t *root, struct seat **out)
{
    (void)root;
    *out = sys_new(struct seat);
    return *out ? 0 : PHASER_NO_MEMORY;
}

static void return_seat(phaser_t *root, struct seat *seat)
{
    (void)root;
    sys_free(seat->member.large.allocation);
    sys_free(seat->name.allocation);
    sys_free(seat);
}

static int grow(phaser_t *root, struct buffer *buffer, size_t size)
{
    (void)root;
    size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    void *memory = sys_alloc(size, CACHE_LINE);
    if (!memory)
        return PHASER_NO_MEMORY;
    sys_free(buffer->allocation);
    *buffer = (struct buffer){distance_to(buffer, memory), size, memory};
    return 0;
}

static const struct venue heap = {.take_seat = take_seat, .return_seat = return_seat, .grow = grow};

void roster_init(struct roster *roster, struct block *block)
{
    roster->branch.offer = distance_to(&roster->branch, block->cargo);
}

void roster_list(phaser_t *p, struct seat *seat)
{
    /* RELEASE: if we die here, a repair that finds a rank finds the whole seat. */
    sys_store(&seat->rank, ++roster_of(p->root)->joins, RELEASE);
    if (seat->mode != PHASER_SIGNAL_ONLY)
        list_append(&roster_of(p->root)->waiters, &seat->waiting);
    if (seat->mode == PHASER_WAIT_ONLY)
        return;
    p->pins++;
    list_append(&roster_of(p)->members, &seat->member.link);
    for (; p->parent && list_empty(&roster_of(p)->branch.link); p = p->parent) {
        list_append(&roster_of(p->parent)->members, &roster_of(p)->branch.link);
        core_add_duty(p->parent, HAD_HANDLES); /* no anonymous arrival may stand in for it */
    }
}

void roster_discard(phaser_t *p, struct seat *seat)
{
    bool was_member = !list_empty(&seat->member.link);
    list_remove(&seat->member.link);
    list_remove(&seat->waiting);
    list_remove(&seat->queued);
    p->company->venue->return_seat(p->root, seat);
    for (; was_member && p->parent && list_empty(&roster_of(p)->members); p = p->parent)
        list_remove(&roster_of(p)->branch.link);
}

/* Adds the handle to `list`, or with NULL removes it. */
static void move_handle(phaser_party_t *party, struct link *list)
{
    const struct venue *venue = party->phaser->company->venue;
    if (venue->hold_forks)
        venue->hold_forks();
    if (list)
        list_append(list, &party->link);
    else
        list_remove(&party->link);
    if (venue->allow_forks)
        venue->allow_forks();
}

void roster_keep_handle(phaser_party_t *party)
{
    move_handle(party, &party->phaser->company->handles);
}

void roster_drop_handle(phaser_party_t *party)
{
    if (party->phaser->observer)
        party->phaser->observer->party_freed(party);
    move_handle(party, NULL);
    sys_free(party);
}

void roster_free_handle(phaser_party_t *party)
{
    phaser_t *p = party->phaser;
    struct seat *seat = party->seat;
    roster_drop_handle(party);
    list_remove(&seat->waiting);
    lead_waiter_moved(p->root);
    if (seat->mode == PHASER_WAIT_ONLY)
        roster_discard(p, seat);
}

/* Seats that can signal stay: their parties still count, and the tree may be reading them. A shared
 * phaser sees to all its seats as it detaches, because some may now belong to other processes. */
static void free_handles(phaser_t *p)
{
    if (!p->company)
        return;
    list_for_each (link, &p->company->handles)
        (p->peers ? roster_drop_handle
                  : roster_free_handle)(container_of(link, phaser_party_t, link));
}

/* Its children have gone before it, so only seats are left among its members. */
static void free_company(phaser_t *p)
{
    if (!p->company || p->peers)
        return; /* detaching needs the company, and frees it */
    free_handles(p);
    struct roster *roster = &p->company->own_roster;
    list_for_each (link, &roster->members)
        roster_discard(p, container_of(link, struct seat, member.link));
    sys_free(roster->branch.large.allocation);
    sys_free(p->company);
}

static const struct party_hooks hooks = {
    .combine = combine_members,
    .deliver = lead_deliver,
    .destroyed = free_handles,
    .freed = free_company,
};

int company_establish(phaser_t *p)
{
    phaser_t *level = p;
    for (; level && !level->company; level = level->parent) {
        struct company *company = sys_new(struct company);
        if (!company)
            break;
        company->roster = &company->own_roster;
        company->venue = &heap;
        roster_init(company->roster, level->block);
        level->company = company;
        if (!level->parent)
            level->party_hooks = &hooks;
    }
    if (!level || level->company)
        return 0;
    for (; p != level; p = p->parent) {
        sys_free(p->company);
        p->company = NULL;
    }
    return PHASER_NO_MEMORY;
}
