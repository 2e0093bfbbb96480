/* Invariants. Debug, sanitizer and explorer builds check them; others only compile them. They are
 * about the library itself, so no misuse by a program can trip one. */
#ifndef SYS_ASSERT_H
#define SYS_ASSERT_H

_Noreturn void sys_assert_failed(const char *file, int line, const char *condition);

#ifdef PHASER_ASSERTIONS
#define sys_assert(condition)                                                                      \
    ((condition) ? (void)0 : sys_assert_failed(__FILE__, __LINE__, #condition))
#else
#define sys_assert(condition) ((void)sizeof(!(condition)))
#endif

#endif
