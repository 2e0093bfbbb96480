/* A user's program, built with ThreadSanitizer against the ordinary library. Threads share plain
 * data, and are kept in step by the phaser or by means that the sanitizer gives no credit for. */
#ifndef TSAN_SCENARIO_H
#define TSAN_SCENARIO_H

#include <phaser.h>

#include <sched.h>
#include <stdatomic.h>

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Each ends with an empty entry. */
extern const struct scenario correct_scenarios[], racy_scenarios[];

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
_Noreturn void fail(const char *what, const char *file, int line);

/* Runs body(0) ... body(threads - 1), each on its own thread, to the end. */
void run_threads(int threads, void (*body)(int index));

/* Forces an order in time that is no ordering in the memory model. */
void finish_step(int step);
void await_step(int step);

#endif
