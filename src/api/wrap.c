/* The calls that let a wrapper shape reports. */
#include "inspect/observation.h"
#include "inspect/report.h"
#include "inspect/settings.h"
#include "party/slot.h"

#include <phaser/wrap.h>

#include <string.h>

int phaser_diagnosis(phaser_diagnosis_t *out)
{
    if (!out)
        return PHASER_INVALID;
    settings_read();
    *out = (phaser_diagnosis_t){.watchdog_ns = settings.watchdog_ns,
                                .prints_statistics = settings.prints_table,
                                .is_on = settings.is_on,
                                .rank = settings.rank};
    return 0;
}

const void *phaser_set_call_site(const void *return_address)
{
    const void **next = &sys_local(thread_cache)->next_site;
    if (!*next || !return_address)
        *next = return_address;
    return *next;
}

int phaser_party_set_remote(phaser_party_t *party)
{
    phaser_t *p = party ? party->phaser : NULL;
    if (!p || party->mode != PHASER_SIGNAL_ONLY || p->parent || p->attachment)
        return PHASER_INVALID;
    core_lock(p);
    bool is_first = !p->party_state->remote;
    if (is_first) {
        p->party_state->remote = party;
        party->is_remote = true;
        if (p->observation) /* RELAXED: it only decides who is charged */
            sys_store(&p->observation->has_remote, true, RELAXED);
    }
    core_unlock(p);
    return is_first ? 0 : PHASER_INVALID;
}

int phaser_report(const char *before, const char *name, const char *after)
{
    if (!before || !after)
        return PHASER_INVALID;
    settings_read();
    GROWING_TEXT(text);
    text_add(&text, "libphaser: ");
    text_append(&text, before, strlen(before));
    if (name)
        text_quote(&text, name);
    size_t first_line = strcspn(after, "\n");
    text_append(&text, after, first_line);
    report_add_origin(&text);
    text_append(&text, after + first_line, strlen(after + first_line));
    text_add(&text, "\n");
    report_print(&text);
    return 0;
}
