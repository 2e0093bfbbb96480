/* The few compiler extensions that the library uses. */
#ifndef SYS_COMPILER_H
#define SYS_COMPILER_H

/* Words this far apart never share a line, or a pair of lines that is prefetched together. */
#define CACHE_SPAN 128
#define CACHE_LINE 64

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Calls function(&variable) at the end of the scope, also when an exception passes through. */
#define ON_EXIT(function) __attribute__((cleanup(function)))

#endif
