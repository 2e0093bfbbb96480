/* For bindings and libraries that make phaser calls on a program's behalf, so that reports speak of
 * that program. */
#ifndef PHASER_WRAP_H
#define PHASER_WRAP_H

#include <phaser/party.h>

/**
 * phaser_diagnosis_t - what the environment asks for
 * @watchdog_ns: the time in PHASER_WATCHDOG, or 0
 * @prints_statistics: whether PHASER_STATS is on
 * @is_on: whether any setting asks for diagnosis, so that calls record their sites
 * @rank: the process's rank in its job, as reports give it, or -1
 * @reserved: room for later settings
 */
typedef struct phaser_diagnosis_settings {
    int64_t watchdog_ns;
    bool prints_statistics;
    bool is_on;
    int rank;
    uint64_t reserved[6];
} phaser_diagnosis_t;

/**
 * phaser_diagnosis - ask what the environment asks for
 *
 * The answer does not change in the life of the process.
 *
 * Return: 0 or PHASER_INVALID.
 */
PHASER_API int phaser_diagnosis(phaser_diagnosis_t *out);

/**
 * phaser_set_call_site - say where the calling thread's next arrival or wait comes from
 *
 * Reports show the place to which a call returns. A wrapper passes its own return address here
 * before each call that arrives or waits, and reports then show the wrapper's caller. If an outer
 * wrapper has given a site that no call has used yet, that one stays. A call that is refused may
 * not use its site, and NULL withdraws that. Nothing uses the site unless diagnosis is on, so a
 * wrapper may skip the call then.
 *
 * Return: the site that the next call will have.
 */
PHASER_API const void *phaser_set_call_site(const void *return_address);

/**
 * phaser_party_set_remote - make a party stand for others outside this process
 *
 * Reports neither count nor list the party, and the watchdog is silent about a phase that lacks
 * only its signal. Statistics charge a wait to the last of the other parties until that has
 * arrived, and count the rest as remote_ns. A tree may have one such party. Make this call before
 * any party arrives.
 *
 * Return: 0, or PHASER_INVALID for a second such party, one that is not signal-only, or one of a
 * child or of a shared phaser.
 */
PHASER_API int phaser_party_set_remote(phaser_party_t *party);

/**
 * phaser_report - print a report as the library prints its own
 *
 * The report is "libphaser: ", @before, @name in quotes unless it is NULL, @after and a newline.
 * The process's rank and host are added to the first line of @after. It goes to phaser-run or to
 * standard error in one piece. Whatever in @name could end the quotes or steer a terminal is
 * escaped.
 *
 * Return: 0 or PHASER_INVALID.
 */
PHASER_API int phaser_report(const char *before, const char *name, const char *after);

#endif
