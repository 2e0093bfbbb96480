/* What the tests of diagnosis share. */
#ifndef INSPECT_COMMON_H
#define INSPECT_COMMON_H

#include "support/test.h"

#include <phaser.h>

#include <stdatomic.h>

#define MILLISECOND INT64_C(1000000)

phaser_t *make(const char *name, int parties, phaser_t *parent);
phaser_party_t *join_as(phaser_t *p, phaser_mode_t mode, const char *name);

/* Valid until the next call. */
const char *description_of(const phaser_t *p);
__attribute__((format(printf, 1, 2))) const char *formatted(const char *format, ...);

/* Gives the next call a site that reports show as `number` in hexadecimal. */
void call_from(uintptr_t number);

/* How often `part` occurs in `text`. */
int occurrences(const char *text, const char *part);

#define ASSERT_OCCURS(text, times, ...)                                                            \
    ck_assert_msg(occurrences(text, formatted(__VA_ARGS__)) == (times),                            \
                  "expected %d of <%s> in:\n%.3000s", times, formatted(__VA_ARGS__), text)

/* Thread bodies, which take a party or a phaser. Each returns its thread's id, for id_of(). */
void *next_once(void *party);
void *arrive_once(void *p);
void *arrive_and_await_once(void *p);
void *await_phase_0(void *p);
void *leave_once(void *p);
int id_of(pthread_t thread);

#endif
