/* Says where a report comes from, and delivers it. The settings have been read. */
#ifndef INSPECT_REPORT_H
#define INSPECT_REPORT_H

#include "inspect/text.h"

/* " [rank 3 on node17]", which ends the first line of each report. */
void report_add_origin(struct text *text);

/* Sends a growing text to phaser-run, or else to standard error, and frees it. It goes in one
 * piece, so that reports do not mingle. If memory ran out, the report is cut short. */
void report_print(struct text *text);

/* Prints `what`, the path and the meaning of an errno. */
void report_file_error(const char *what, const char *path, int error);

/* Tells phaser-run, if there is one, that the program has made a phaser. */
void report_first_use(void);

#endif
