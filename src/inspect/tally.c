#include "inspect/tally.h"

#include "sys/memory.h"

bool tally_add_site(struct tally *tally, const void *site, struct site_tally *first)
{
    struct site_tally *added = sys_new(struct site_tally);
    if (!added)
        return false;
    added->site = site;
    added->next = first;
    /* RELEASE pairs with tally_at() and tally_next_site(). */
    if (!sys_cas(&tally->sites[bucket_of(site)], &first, added, RELEASE, RELAXED))
        sys_free(added);
    return true;
}

struct site_tally *tally_next_site(const struct tally *tally, const struct site_tally *site)
{
    struct site_tally *next = site ? site->next : NULL;
    for (unsigned i = site ? bucket_of(site->site) + 1 : 0; !next && i < SITE_BUCKETS; i++)
        next = sys_load(&tally->sites[i], ACQUIRE); /* pairs with tally_add_site() */
    return next;
}

uint64_t tally_cost(const struct tally *tally)
{
    uint64_t cost_ns = 0;
    tally_for_each_site (site, tally)
        cost_ns += sys_load(&site->caused_ns, RELAXED);
    return cost_ns;
}

static uint64_t counter(const struct tally *tally, unsigned index)
{
    return sys_load(&tally->counters[index], RELAXED);
}

void tally_read(const struct tally *tally, phaser_stats_t *sum)
{
    sum->phases += counter(tally, TIMES_LAST);
    sum->spun += counter(tally, SPUN);
    sum->yielded += counter(tally, YIELDED);
    sum->slept += counter(tally, SLEPT);
    sum->gave_up += counter(tally, GAVE_UP);
    sum->waited_ns += counter(tally, WAITED_NS);
    sum->remote_ns += counter(tally, REMOTE_NS);
    if (counter(tally, LONGEST_NS) > sum->longest_ns)
        sum->longest_ns = counter(tally, LONGEST_NS);
    for (unsigned i = 0; i < PHASER_WAIT_BUCKETS; i++)
        sum->histogram[i] += counter(tally, HISTOGRAM + i);
}

void tally_merge(struct tally *sum, const struct tally *tally)
{
    for (unsigned i = 0; i < COUNTERS; i++) {
        if (i != LONGEST_NS)
            count_up(&sum->counters[i], counter(tally, i));
        else if (counter(tally, i) > counter(sum, i))
            sys_store(&sum->counters[i], counter(tally, i), RELAXED);
    }
    tally_for_each_site (site, tally) {
        struct site_tally *total = tally_at(sum, site->site);
        if (!total)
            continue;
        count_up(&total->waits, sys_load(&site->waits, RELAXED));
        count_up(&total->waited_ns, sys_load(&site->waited_ns, RELAXED));
        count_up(&total->caused_ns, sys_load(&site->caused_ns, RELAXED));
    }
}

void tally_clear(struct tally *tally)
{
    for (unsigned i = 0; i < COUNTERS; i++)
        sys_store(&tally->counters[i], 0, RELAXED);
    tally_for_each_site (site, tally) {
        sys_store(&site->waits, 0, RELAXED);
        sys_store(&site->waited_ns, 0, RELAXED);
        sys_store(&site->open_since_ns, 0, RELAXED);
        sys_store(&site->owed_ns, 0, RELAXED);
        sys_store(&site->caused_ns, 0, RELAXED);
    }
}

void tally_free(struct tally *tally)
{
    for (struct site_tally *site = tally_next_site(tally, NULL), *next; site; site = next) {
        next = tally_next_site(tally, site);
        sys_free(site);
    }
}
