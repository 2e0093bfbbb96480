/* Tells a program's ThreadSanitizer, if it has one, about ordering that it cannot see inside an
 * ordinary build of the library. An instrumented build says nothing, so that its own atomics are
 * what gets checked. */
#ifndef SYS_SANITIZER_H
#define SYS_SANITIZER_H

#include "sys/compiler.h"

#include <stdbool.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's names */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1
#endif
#endif

__attribute__((weak, visibility("default"))) void __tsan_acquire(void *address);
__attribute__((weak, visibility("default"))) void __tsan_release(void *address);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesBegin(const char *, int);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesEnd(const char *, int);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static inline bool sanitizer_listens(void)
{
#ifdef __SANITIZE_THREAD__
    return false;
#else
    return unlikely(__tsan_acquire);
#endif
}

static inline void sanitizer_acquire(void *address)
{
    if (sanitizer_listens())
        __tsan_acquire(address);
}

static inline void sanitizer_release(void *address)
{
    if (sanitizer_listens())
        __tsan_release(address);
}

/* Between these it checks none of the thread's accesses, such as those of an intercepted call. */
static inline void sanitizer_look_away(void)
{
    if (sanitizer_listens())
        AnnotateIgnoreWritesBegin("", 0);
}

static inline void sanitizer_look_back(void)
{
    if (sanitizer_listens())
        AnnotateIgnoreWritesEnd("", 0);
}

#endif
