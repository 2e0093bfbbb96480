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

static const struct venue heap = {take_seat, return_seat, grow};

void roster_init(struct roster *roster, struct block *block)
{
    roster->branch.offer = distance_to(&roster->branch, block->cargo);
}

void roster_list(phaser_t *p, struct seat *seat)
{
    if (seat->mode != PHASER_SIGNAL_ONLY)
        list_append(&roster_of(p->root)->waiters, &seat->waiting);
    if (seat->mode == PHASER_WAIT_ONLY)
        return;
    p->pins++;
    list_append(&roster_of(p)->members, &seat->member.link);
    for (; p->parent && list_empty(&roster_of(p)->branch.link); p = p->parent)
        list_append(&roster_of(p->parent)->members, &roster_of(p)->branch.link);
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

void roster_free_handle(phaser_party_t *party)
{
    if (party->phaser->observer)
        party->phaser->observer->party_freed(party);
    list_remove(&party->seat->waiting);
    lead_waiter_moved(party->phaser->root);
    if (party->mode == PHASER_WAIT_ONLY)
        roster_discard(party->phaser, party->seat);
    list_remove(&party->link);
    sys_free(party);
}

/* Seats that can signal stay: their parties still count, and the tree may be reading them. */
static void free_handles(phaser_t *p)
{
    if (!p->company)
        return;
    list_for_each (link, &p->company->handles)
        roster_free_handle(container_of(link, phaser_party_t, link));
}

/* Its children have gone before it, so only seats are left among its members. */
static void free_company(phaser_t *p)
{
    if (!p->company)
        return;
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
