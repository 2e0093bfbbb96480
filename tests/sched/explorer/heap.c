/* The guest's heap. Nothing is reused within an execution, and blocks have gaps between them, so
 * any access to freed memory or just outside a block is seen. So is one to another process's
 * block, or to a part of a file that is not mapped. */
#include "explorer/explorer.h"

enum { HEAP_BYTES = 1 << 22, UNIT = 8, GAP = 16, MOST_BLOCKS = 1024 };

static _Alignas(4096) char heap[HEAP_BYTES];
enum { OUTSIDE, FREED, LIVE /* plus the index of its process */ };
static uint8_t units[HEAP_BYTES / UNIT];
static size_t used;

static struct allocation {
    size_t start, size;
    const void *code;
    const struct process *process;
    bool accounted_for; /* freed, or found from the library's variables */
} blocks[MOST_BLOCKS];
static size_t block_count;

static int live_here(void)
{
    return LIVE + (int)machine.current->process->index;
}

static void mark(const struct allocation *block, int state)
{
    memset(&units[block->start / UNIT], state, (block->size + UNIT - 1) / UNIT);
}

static struct allocation *live_block_around(uintptr_t address)
{
    size_t offset = address - (uintptr_t)heap;
    for (size_t i = 0; offset < used && i < block_count; i++)
        if (offset - blocks[i].start < blocks[i].size && !blocks[i].accounted_for)
            return &blocks[i];
    return NULL;
}

void heap_reset(void)
{
    memset(units, OUTSIDE, used / UNIT + 1);
    used = block_count = 0;
}

void *sys_alloc(size_t size, size_t alignment)
{
    alignment = alignment < GAP ? GAP : alignment;
    size_t start = (used + GAP + alignment - 1) / alignment * alignment;
    if (block_count == MOST_BLOCKS || start + size + GAP > HEAP_BYTES)
        fail(CALLER, "the scenario allocates too much");
    used = start + size;
    blocks[block_count] = (struct allocation){start, size, CALLER, machine.current->process, false};
    mark(&blocks[block_count++], live_here());
    trace(CALLER, "allocates %p, %zu bytes", (void *)(heap + start), size);
    return machine_memset(heap + start, 0, size);
}

void sys_free(void *memory)
{
    if (!memory)
        return;
    struct allocation *block = live_block_around((uintptr_t)memory);
    if (!block || memory != heap + block->start)
        fail(CALLER, "bad free: %p is not allocated", memory);
    trace(CALLER, "frees %p", memory);
    races_free(memory, block->size, CALLER);
    mark(block, FREED);
    block->accounted_for = true;
}

void heap_check_access(const void *address, size_t size, const void *code)
{
    if (machine_is_in_a_file(address) && !machine_is_mapped(address, size))
        fail(code, "not mapped: thread %u touches %p", machine.current->id, address);
    size_t offset = (uintptr_t)address - (uintptr_t)heap;
    if (offset >= HEAP_BYTES || size == 0)
        return;
    if (units[offset / UNIT] != live_here() || units[(offset + size - 1) / UNIT] != live_here())
        fail(code, "%s: thread %u touches %p",
             units[offset / UNIT] == FREED ? "use after free" : "out of bounds",
             machine.current->id, address);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than there are blocks */
static void follow_pointers(const char *start, const char *end)
{
    for (uintptr_t word; start + sizeof word <= end; start += sizeof word) {
        memcpy(&word, start, sizeof word);
        struct allocation *block = word ? live_block_around(word) : NULL;
        if (block) {
            block->accounted_for = true;
            follow_pointers(heap + block->start, heap + block->start + block->size);
        }
    }
}

static const struct allocation *first_unaccounted(void)
{
    for (size_t i = 0; i < block_count; i++)
        if (!blocks[i].accounted_for && !blocks[i].process->is_dead)
            return &blocks[i];
    return NULL;
}

/* What waits for a grace period is no leak, and the library's variables lead to it. Nor is
 * anything that a dead process had. */
void heap_check_leaks(void)
{
    for (unsigned i = 0; i < machine.process_count; i++) {
        const struct process *process = &machine.processes[i];
        if (process->is_dead)
            continue;
        if (process->holds > 0 || machine_uses_files(process))
            fail(NULL, "leak: process %u keeps a descriptor or a mapping", i);
        if (first_unaccounted()) {
            machine_enter_process(process);
            follow_pointers(machine_library_data, machine_program_data);
        }
    }
    const struct allocation *block = first_unaccounted();
    if (block)
        fail(block->code, "leak: %zu bytes at %p", block->size, (void *)(heap + block->start));
}
