/* The calls that -fsanitize=thread puts in the guest. They go to the driver, and the sanitizer's
 * own runtime is not linked. An atomic that is missing here, such as a fence, fails the link. */
#include "machine/machine.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* only the compiler calls them */

uint64_t machine_peek(const void *address, size_t size)
{
    if (size == 1)
        return *(const uint8_t *)address;
    if (size == 2)
        return *(const uint16_t *)address;
    return size == 4 ? *(const uint32_t *)address : *(const uint64_t *)address;
}

uint64_t machine_apply(const struct operation *operation)
{
    void *address = operation->address;
    uint64_t old = machine_peek(address, operation->size);
    uint64_t operand = operation->operand;
    uint64_t value = operation->action == ADD   ? old + operand
                     : operation->action == SUB ? old - operand
                     : operation->action == OR  ? old | operand
                     : operation->action == AND ? old & operand
                                                : operand;
    if (operation->size == 1)
        return *(uint8_t *)address = (uint8_t)value;
    if (operation->size == 2)
        return *(uint16_t *)address = (uint16_t)value;
    if (operation->size == 4)
        return *(uint32_t *)address = (uint32_t)value;
    return *(uint64_t *)address = value;
}

void *machine_memcpy(void *to, const void *from, size_t size)
{
    driver_plain(from, size, false, CALLER);
    driver_plain(to, size, true, CALLER);
    return memmove(to, from, size);
}

void *machine_memset(void *to, int byte, size_t size)
{
    driver_plain(to, size, true, CALLER);
    return memset(to, byte, size);
}

int machine_memcmp(const void *a, const void *b, size_t size)
{
    driver_plain(a, size, false, CALLER);
    driver_plain(b, size, false, CALLER);
    return memcmp(a, b, size);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the compiler's names */

#define IGNORED(name)                                                                              \
    void __tsan_##name(void) {}

#define PLAIN(name, parameters, size, write)                                                       \
    void __tsan_##name parameters                                                                  \
    {                                                                                              \
        driver_plain(address, size, write, CALLER);                                                \
    }

#define PLAINS(size)                                                                               \
    PLAIN(read##size, (void *address), size, false)                                                \
    PLAIN(write##size, (void *address), size, true)                                                \
    PLAIN(unaligned_read##size, (void *address), size, false)                                      \
    PLAIN(unaligned_write##size, (void *address), size, true)

#define PERFORM(bits, action, operand, expected, failure_order)                                    \
    (uint##bits##_t) driver_atomic(&(struct operation){action, address, (bits) / 8, order,         \
                                                       failure_order, operand, expected, CALLER})

#define UPDATE(bits, name, action)                                                                 \
    uint##bits##_t __tsan_atomic##bits##_##name(void *address, uint##bits##_t operand,             \
                                                memory_order order)                                \
    {                                                                                              \
        return PERFORM(bits, action, operand, 0, order);                                           \
    }

/* GCC calls the first form of CAS, and Clang the second. */
#define ATOMICS(bits)                                                                              \
    UPDATE(bits, store, STORE)                                                                     \
    UPDATE(bits, exchange, SWAP)                                                                   \
    UPDATE(bits, fetch_add, ADD)                                                                   \
    UPDATE(bits, fetch_sub, SUB)                                                                   \
    UPDATE(bits, fetch_or, OR)                                                                     \
    UPDATE(bits, fetch_and, AND)                                                                   \
    uint##bits##_t __tsan_atomic##bits##_load(void *address, memory_order order)                   \
    {                                                                                              \
        return PERFORM(bits, LOAD, 0, 0, order);                                                   \
    }                                                                                              \
    int __tsan_atomic##bits##_compare_exchange_strong(void *address, uint##bits##_t *seen,         \
                                                      uint##bits##_t value, memory_order order,    \
                                                      memory_order failure_order)                  \
    {                                                                                              \
        uint##bits##_t expected = *seen;                                                           \
        *seen = PERFORM(bits, CAS, value, expected, failure_order);                                \
        return *seen == expected;                                                                  \
    }                                                                                              \
    uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                                     \
        void *address, uint##bits##_t expected, uint##bits##_t value, memory_order order,          \
        memory_order failure_order)                                                                \
    {                                                                                              \
        return PERFORM(bits, CAS, value, expected, failure_order);                                 \
    }

/* clang-format off */
IGNORED(init) IGNORED(func_entry) IGNORED(func_exit)
PLAINS(1) PLAINS(2) PLAINS(4) PLAINS(8) PLAINS(16)
PLAIN(read_range, (void *address, size_t size), size, false)
PLAIN(write_range, (void *address, size_t size), size, true)
ATOMICS(8) ATOMICS(16) ATOMICS(32) ATOMICS(64)

/* Clang 16 and later call these for copies of structs. */
void *__tsan_memcpy(void *, const void *, size_t) __attribute__((alias("machine_memcpy")));
void *__tsan_memmove(void *, const void *, size_t) __attribute__((alias("machine_memcpy")));
void *__tsan_memset(void *, int, size_t) __attribute__((alias("machine_memset")));
/* clang-format on */

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
