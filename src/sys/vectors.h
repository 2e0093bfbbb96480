/* The widths of vector that the library is compiled for, and which of them this CPU has. */
#ifndef SYS_VECTORS_H
#define SYS_VECTORS_H

/* FOR_EACH_VECTOR_WIDTH(macro, ...) gives macro(index, attribute of a function, ...) for each. */
#if defined(__x86_64__)

enum { VECTOR_WIDTHS = 3 };

#define FOR_EACH_VECTOR_WIDTH(macro, ...)                                                          \
    macro(0, , __VA_ARGS__) macro(1, __attribute__((target("avx2"))), __VA_ARGS__)                 \
        macro(2, __attribute__((target("avx512f,avx512dq"))), __VA_ARGS__)

/* The index of the widest. */
static inline unsigned sys_vector_width(void)
{
    return __builtin_cpu_supports("avx512dq") ? 2 : __builtin_cpu_supports("avx2") ? 1 : 0;
}

#else

enum { VECTOR_WIDTHS = 1 };

#define FOR_EACH_VECTOR_WIDTH(macro, ...) macro(0, , __VA_ARGS__)

static inline unsigned sys_vector_width(void)
{
    return 0;
}

#endif

#endif
