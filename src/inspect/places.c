#include "inspect/places.h"

enum { MOST_PLACES = 8, NAMED_AT_EACH = 3, MOST_DIVERGENCES = 3 };

static bool is_record_of(const struct party_record *record, const struct absentee *absentee)
{
    if (record->state != RECORD_PRESENT)
        return false;
    return absentee->slot
               ? record->slot == absentee->slot
               : !record->slot && sys_load(&record->thread_id, RELAXED) == absentee->thread_id;
}

void places_add_last_arrival(struct text *text, const struct records *records,
                             const struct absentee *absentee)
{
    records_for_each (record, records) {
        const void *site =
            is_record_of(record, absentee) ? history_site(&record->history, absentee->phase) : NULL;
        if (site) {
            text_add(text, "\n    last arrived from ");
            text_site(text, site);
            return;
        }
    }
}

static void add_party(struct text *text, const struct party_record *record)
{
    phaser_party_stats_t party = record_identity(record);
    if (*party.name) {
        text_quote(text, party.name);
        text_add(text, " on ");
    }
    text_add(text, "thread %d", party.thread_id);
}

/* The parties at one site. */
struct place {
    const void *site;
    bool waits;
    size_t count;
    const struct party_record *named[NAMED_AT_EACH];
};

static struct place place_of(const struct party_record *record, uint32_t phase)
{
    if (record->state != RECORD_PRESENT)
        return (struct place){0};
    if (sys_load(&record->stalled_in, RELAXED) == phase_mark(phase))
        return (struct place){.site = sys_load(&record->stalled_at, RELAXED), .waits = true};
    return (struct place){.site = history_site(&record->history, phase)};
}

static void add_place(struct text *text, const struct place *place)
{
    text_add(text, "\n  %s: ", place->waits ? "waiting" : "arrived");
    for (size_t i = 0; i < place->count && i < NAMED_AT_EACH; i++) {
        text_add(text, "%s", i > 0 ? ", " : "");
        add_party(text, place->named[(place->count - 1 - i) % NAMED_AT_EACH]); /* oldest first */
    }
    if (place->count > NAMED_AT_EACH)
        text_add(text, " and %zu more", place->count - NAMED_AT_EACH);
    text_add(text, "\n    %s ", place->waits ? "at" : "from");
    text_site(text, place->site);
}

void places_add_waiters(struct text *text, const struct records *records, uint32_t phase)
{
    struct place places[MOST_PLACES];
    size_t count = 0;
    size_t unlisted = 0;
    records_for_each (record, records) {
        struct place own = place_of(record, phase);
        if (!own.site)
            continue;
        size_t at = 0;
        while (at < count && (places[at].site != own.site || places[at].waits != own.waits))
            at++;
        if (at == MOST_PLACES) {
            unlisted++;
            continue;
        }
        if (at == count)
            places[count++] = own;
        places[at].named[places[at].count++ % NAMED_AT_EACH] = record;
    }
    while (count > 0)
        add_place(text, &places[--count]);
    if (unlisted > 0)
        text_add(text, "\n  and %zu more at other places", unlisted);
}

static void add_divergence(struct text *text, const struct divergence *divergence)
{
    text_add(text, "\n  out of step since phase %u, when", divergence->phase);
    for (int i = 0; i < 2; i++) {
        text_add(text, "\n    ");
        add_party(text, record_of_history(divergence->histories[i]));
        text_add(text, " arrived from ");
        text_site(text, divergence->sites[i]);
    }
}

/* A party that went its own way long ago holds nobody up. */
static bool takes_part(const struct history *history, uint32_t phase)
{
    return record_of_history(history)->state == RECORD_PRESENT &&
           (history_site(history, phase) || history_site(history, phase_before(phase)));
}

void places_add_divergences(struct text *text, const struct records *records, uint32_t phase)
{
    uint32_t shown[MOST_DIVERGENCES];
    size_t count = 0;
    records_for_each (record, records) {
        struct divergence divergence;
        if (!takes_part(&record->history, phase) ||
            !history_find_divergence(&record->history, phase, &divergence) ||
            !takes_part(divergence.histories[0], phase) ||
            !takes_part(divergence.histories[1], phase))
            continue;
        size_t at = 0;
        while (at < count && shown[at] != divergence.phase)
            at++;
        if (at < count)
            continue; /* both neighbours of one party have diverged from it */
        add_divergence(text, &divergence);
        shown[count++] = divergence.phase;
        if (count == MOST_DIVERGENCES)
            return;
    }
}
