/* Plumbing that the examples share. Each function exits with a message if it fails. */
#ifndef EXAMPLE_SUPPORT_H
#define EXAMPLE_SUPPORT_H

#include <pthread.h>
#include <stddef.h>

/* Returns the result of a libphaser call, unless it is an error. */
int check(int result);

void *allocate(size_t count, size_t size); /* zeroed */

/* The whole number in `text`, which the user gave as `what`. */
int parse_count(const char *what, const char *text, int least, int most);

pthread_t spawn(void *(*function)(void *), void *argument);

/* Runs body(0, context) ... body(threads - 1, context), each on its own thread, to the end. */
void run_threads(int threads, void (*body)(int index, void *context), void *context);

/* Where part `index` starts, when `total` items are shared among `parts`. */
int share_start(int total, int parts, int index);

int available_cpus(void);
double seconds_now(void);

#endif
