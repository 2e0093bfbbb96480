#include "common.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

phaser_t *make(const char *name, int parties, phaser_t *parent)
{
    phaser_t *p = NULL;
    int result = phaser_create(&p, parties, &(phaser_options_t){.name = name, .parent = parent});
    if (result < 0)
        ck_abort_msg("%s", phaser_strerror(result));
    return p;
}

phaser_party_t *join_as(phaser_t *p, phaser_mode_t mode, const char *name)
{
    phaser_party_t *party = NULL;
    if (phaser_join(p, mode, &party) < 0 || phaser_party_set_name(party, name) < 0)
        ck_abort_msg("cannot join as %s", name);
    return party;
}

const char *description_of(const phaser_t *p)
{
    static char text[4096];
    ck_assert_int_ge(phaser_describe(p, text, sizeof text), 0);
    return text;
}

const char *formatted(const char *format, ...)
{
    static char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return text;
}

void call_from(uintptr_t number)
{
    phaser_set_call_site((const void *)(number + 1)); /* NOLINT(performance-no-int-to-ptr) */
}

int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (size_t length = strlen(part); *text; text++)
        count += *text == *part && strncmp(text, part, length) == 0;
    return count;
}

static void *own_id(void)
{
    return (void *)(intptr_t)gettid(); /* NOLINT(performance-no-int-to-ptr): never dereferenced */
}

void *next_once(void *party)
{
    phaser_next(party);
    return own_id();
}

void *arrive_once(void *p)
{
    phaser_arrive(p);
    return own_id();
}

void *arrive_and_await_once(void *p)
{
    phaser_arrive_and_await(p);
    return own_id();
}

void *await_phase_0(void *p)
{
    phaser_await(p, 0);
    return own_id();
}

void *leave_once(void *p)
{
    phaser_arrive_and_deregister(p);
    return own_id();
}

int id_of(pthread_t thread)
{
    return (int)(intptr_t)join_thread(thread);
}
