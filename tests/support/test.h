/* What the Check programs share. Each defines add_tests(), and main() comes from here. */
#ifndef SUPPORT_TEST_H
#define SUPPORT_TEST_H

#include <check.h>
#include <pthread.h>
#include <sched.h>

#ifdef __cplusplus
extern "C" {
#endif

void add_tests(TCase *tests);

/* Tests wait for conditions, never for a time. Check's timeout catches one that never comes. */
#define WAIT_UNTIL(condition)                                                                      \
    do {                                                                                           \
        sched_yield();                                                                             \
    } while (!(condition))

pthread_t start_thread(void *(*function)(void *), void *argument);
void *join_thread(pthread_t thread);

/* Runs body(0, context) ... body(threads - 1, context), each on its own thread, to the end. */
void run_team(int threads, void (*body)(int index, void *context), void *context);

#ifdef __cplusplus
}
#endif

#endif
