/* The lines of the report on a tree, which phaser_describe() and the watchdog share. Each line but
 * the first starts with a newline, and none ends with one, so that a caller can add to it. */
#ifndef INSPECT_DESCRIBE_H
#define INSPECT_DESCRIBE_H

#include "inspect/absent.h"
#include "inspect/text.h"

/* The first line. Returns the phase that it shows. */
uint32_t describe_phaser(struct text *text, const phaser_t *p);

void describe_absentee(struct text *text, const struct absentee *absentee);

/* Adds nothing if there are none. Needs an RCU read section. */
void describe_notices(struct text *text, const phaser_t *root);

#endif
