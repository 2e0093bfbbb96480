/* The thread's floating-point settings: rounding, flush-to-zero and traps. <fenv.h> would make
 * every user link libm, and takes a hundred times as long as the usual case here. */
#ifndef SYS_FLOAT_MODE_H
#define SYS_FLOAT_MODE_H

#include "sys/compiler.h"

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)

/* The x87 control word, for a reducer's long doubles, above MXCSR. */
#define FLOAT_MODE_DEFAULT UINT64_C(0x037f00001f80)
#define FLOAT_MODE_SETTINGS UINT64_C(0x0f3f0000ffc0) /* the rest are flags, or unused */

static inline uint64_t float_mode_read(void)
{
    uint32_t sse;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87));
    return (uint64_t)x87 << 32 | sse;
}

/* The x87 flags stay, unless one is set that the old or the new mode would trap on. */
static inline void float_mode_write(uint64_t mode)
{
    uint32_t sse = (uint32_t)mode;
    uint16_t x87 = (uint16_t)(mode >> 32);
    uint16_t old_x87;
    uint16_t status;
    __asm__ volatile("ldmxcsr %1; fnstcw %0" : "=m"(old_x87) : "m"(sse) : "memory");
    if (x87 == old_x87)
        return;
    __asm__ volatile("fnstsw %0" : "=m"(status));
    if (status & ~(x87 & old_x87) & 0x3f)
        __asm__ volatile("fnclex");
    __asm__ volatile("fldcw %0" : : "m"(x87) : "memory");
}

#elif defined(__aarch64__)

#define FLOAT_MODE_DEFAULT UINT64_C(0)
#define FLOAT_MODE_SETTINGS UINT64_MAX

static inline uint64_t float_mode_read(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void float_mode_write(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else

#include <fpu_control.h>

#define FLOAT_MODE_DEFAULT ((uint64_t)_FPU_DEFAULT)
#define FLOAT_MODE_SETTINGS UINT64_MAX

static inline uint64_t float_mode_read(void)
{
    fpu_control_t mode;
    _FPU_GETCW(mode);
    return mode;
}

static inline void float_mode_write(uint64_t mode)
{
    fpu_control_t word = (fpu_control_t)mode;
    _FPU_SETCW(word);
}

#endif

static inline bool float_mode_is_default(uint64_t mode)
{
    return likely(((mode ^ FLOAT_MODE_DEFAULT) & FLOAT_MODE_SETTINGS) == 0);
}

static inline uint64_t float_mode_reset(void)
{
    uint64_t saved = float_mode_read();
    if (!float_mode_is_default(saved))
        float_mode_write(FLOAT_MODE_DEFAULT);
    return saved;
}

static inline void float_mode_restore(const uint64_t *saved)
{
    if (!float_mode_is_default(*saved))
        float_mode_write(*saved);
}

/* Rounds to nearest, keeps subnormals and never traps, to the end of the scope. */
#define SYS_DEFAULT_FLOAT_MODE                                                                     \
    const uint64_t saved_float_mode ON_EXIT(float_mode_restore) __attribute__((unused)) =          \
        float_mode_reset()

struct float_state {
    uint64_t mode;
    uint64_t flags; /* where they are not read with the mode */
};

static inline struct float_state float_state_reset(void)
{
    struct float_state saved = {float_mode_reset(), 0};
#if defined(__aarch64__)
    __asm__ volatile("mrs %0, fpsr" : "=r"(saved.flags) : : "memory");
#endif
    return saved;
}

static inline void float_state_restore(const struct float_state *saved)
{
    if (float_mode_read() != saved->mode)
        float_mode_write(saved->mode);
#if defined(__aarch64__)
    __asm__ volatile("msr fpsr, %0" : : "r"(saved->flags) : "memory");
#endif
}

/* SYS_DEFAULT_FLOAT_MODE, and the flags that floats and doubles raise in the scope are dropped. */
#define SYS_PRIVATE_FLOAT_STATE                                                                    \
    const struct float_state saved_float_state ON_EXIT(float_state_restore)                        \
        __attribute__((unused)) = float_state_reset()

#endif
