/* Takes the library's reports from a socket, and prints each one whole, with source lines. A thread
 * does so, because a look-up or a full pipe must not delay the command's signals. */
#ifndef RUN_SERVER_H
#define RUN_SERVER_H

#include <stdbool.h>

/* Makes the socket, and names it in the environment. */
void server_listen(void);
void server_start(void);

/* Prints what has been sent so far. Later reports go to their processes' standard error. Returns
 * whether any process said that it had made a phaser. */
bool server_finish(void);

#endif
