/* Finds data races with vector clocks. Each eight bytes remember every thread's last read and last
 * write. An atomic access counts as a read, so it races only with plain writes and with free. */
#include "explorer/explorer.h"

enum {
    GRANULE = 8,
    CELLS = 1 << 17,
    PROBE_STRIDE = 50021 /* odd, and long enough to leave an array whose cells are taken */
};

struct access {
    uint32_t step : 24;
    uint32_t bytes : 8;
};

static struct cell {
    uintptr_t granule;
    uint32_t execution; /* any other than the present one: the cell is vacant */
    uint32_t threads;   /* a bit for each that has an access here */
    uint8_t atomic;     /* a bit for each byte where a history starts */
    struct access reads[THREADS], writes[THREADS];
    struct history *histories[GRANULE];
} cells[CELLS];

struct clock clocks[THREADS];

void clock_merge(struct clock *into, const struct clock *from)
{
    for (int i = 0; i < THREADS; i++)
        into->of[i] = into->of[i] > from->of[i] ? into->of[i] : from->of[i];
}

void clock_tick(void)
{
    clocks[machine.current->id].of[machine.current->id] = ++execution.step;
}

/* The granule's cell, or the vacant one that it would take. */
static struct cell *find(uintptr_t granule)
{
    size_t at = (granule + (granule >> 15) * 4099) % CELLS; /* spreads out the threads' stacks */
    for (size_t probes = 0; probes < CELLS; probes++, at = (at + PROBE_STRIDE) % CELLS)
        if (cells[at].execution != execution.number || cells[at].granule == granule)
            return &cells[at];
    fail(NULL, "the scenario touches too much memory");
}

static void check(const struct cell *cell, unsigned bytes, const char *verb, bool write,
                  const void *code)
{
    unsigned self = machine.current->id;
    for (unsigned others = cell->threads & ~(1U << self); others; others &= others - 1) {
        int id = __builtin_ctz(others);
        uint32_t known = clocks[self].of[id];
        bool after_write = (cell->writes[id].bytes & bytes) && cell->writes[id].step > known;
        if (after_write ||
            (write && (cell->reads[id].bytes & bytes) && cell->reads[id].step > known))
            fail(code, "data race: thread %u %s %#zx, unordered with thread %d's %s at step %u",
                 self, verb, (size_t)cell->granule * GRANULE + (size_t)__builtin_ctz(bytes), id,
                 after_write ? "write" : "access",
                 (unsigned)(after_write ? cell->writes : cell->reads)[id].step);
    }
}

/* Gives each process's copy of a library variable an address of its own. */
static uintptr_t tell_copies_apart(uintptr_t address)
{
    const uintptr_t stride = (UINT64_C(1) << 48) + (1 << 16);
    bool is_copied =
        address >= (uintptr_t)machine_library_data && address < (uintptr_t)machine_program_data;
    return is_copied ? address + machine.current->process->index * stride : address;
}

static struct cell *touch(uintptr_t address, size_t size, bool write, const void *code)
{
    address = tell_copies_apart(address);
    unsigned self = machine.current->id;
    uint8_t bytes = (uint8_t)(((1U << size) - 1) << address % GRANULE);
    struct cell *cell = find(address / GRANULE);
    if (cell->execution != execution.number) {
        memset(cell, 0, offsetof(struct cell, histories));
        cell->granule = address / GRANULE;
        cell->execution = execution.number;
    }
    check(cell, bytes, write ? "writes" : "accesses", write, code);
    cell->threads |= (uint8_t)(1U << self);
    if (write)
        cell->atomic &= (uint8_t)~bytes; /* any atomic here starts a new life */
    struct access *last = write ? &cell->writes[self] : &cell->reads[self];
    uint32_t step = clocks[self].of[self];
    last->bytes = last->step == step ? last->bytes | bytes : bytes;
    last->step = step & 0xffffff;
    return cell;
}

void driver_plain(const void *address, size_t size, bool write, const void *code)
{
    heap_check_access(address, size, code);
    if (execution.is_calm)
        return;
    if (write)
        fate_note_write(address);
    for (uintptr_t at = (uintptr_t)address, end = at + size, next; at < end; at = next) {
        next = (at / GRANULE + 1) * GRANULE;
        touch(at, (next < end ? next : end) - at, write, code);
    }
}

struct history **races_atomic(const void *address, size_t size, const void *code)
{
    heap_check_access(address, size, code);
    struct cell *cell = touch((uintptr_t)address, size, false, code);
    unsigned byte = (uintptr_t)address % GRANULE;
    if (!(cell->atomic & 1U << byte))
        cell->histories[byte] = NULL;
    cell->atomic |= (uint8_t)(1U << byte);
    return &cell->histories[byte];
}

void races_free(const void *address, size_t size, const void *code)
{
    for (uintptr_t at = (uintptr_t)address; at < (uintptr_t)address + size; at += GRANULE) {
        const struct cell *cell = find(at / GRANULE);
        if (cell->execution == execution.number)
            check(cell, UINT8_MAX, "frees", true, code);
    }
}
