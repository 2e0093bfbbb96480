/* The two forms of a process's statistics. Both take sorted summaries. */
#ifndef INSPECT_FORMATS_H
#define INSPECT_FORMATS_H

#include "inspect/summary.h"
#include "inspect/text.h"

/* For people. */
void format_table(struct text *text, const struct summaries *summaries);

/* For programs; the man page of phaser-report defines it. */
void format_json(struct text *text, const struct summaries *summaries, int64_t elapsed_ns,
                 bool is_final);

#endif
