/* The C11 memory model, as far as it can be run in order.
 *
 * Each word keeps its writes. A load may return any that coherence allows: none older than one that
 * was written or read before it, in happens-before order. A SEQ_CST load also returns none older
 * than one that a SEQ_CST operation has written or read. Only an acquire that reads from a release
 * sequence adds to happens-before, so SEQ_CST on one word says nothing about another. Writes become
 * visible in time, so a thread that has napped reads none older than its nap. */
#include "explorer/explorer.h"

#include <inttypes.h>

enum { MOST_WRITES = 1 << 16, MOST_STALE = 4 /* older writes that a load may choose from */ };

/* A write, and through `older` all before it. */
struct history {
    struct history *older;
    uint64_t value;
    uint32_t step;          /* at which it was written */
    struct clock released;  /* what an acquire of it learns */
    uint32_t seen[THREADS]; /* the step at which each thread first wrote or read it, or 0 */
    bool sequential;        /* a SEQ_CST operation has written or read it */
    unsigned stale_for;     /* a bit for each thread that has read it when it was not the latest */
};

static struct history writes[MOST_WRITES];
static size_t write_count;

void atomics_reset(void)
{
    write_count = 0;
}

static struct history *add_write(struct history **latest, struct history *older, uint64_t value)
{
    if (write_count == MOST_WRITES)
        fail(NULL, "livelock: %d atomic writes were not enough", MOST_WRITES);
    *latest = &writes[write_count++];
    **latest = (struct history){.older = older, .value = value, .step = execution.step};
    return *latest;
}

static bool hides_older(const struct history *write, memory_order order)
{
    const struct clock *clock = &clocks[machine.current->id];
    for (int id = 0; id < THREADS; id++)
        if (write->seen[id] && write->seen[id] <= clock->of[id])
            return true;
    return (order == SEQ_CST && write->sequential) ||
           write->step < execution.napped_until[machine.current->id];
}

/* What a load returns without a deviation. A thread that has read a stale value goes on reading it
 * for as long as it may, so that one deviation can outlast a spin. */
static struct history *usual_write(struct history *latest, memory_order order)
{
    struct history *oldest = latest;
    while (oldest->older && !hides_older(oldest, order))
        oldest = oldest->older;
    return oldest->stale_for & 1U << machine.current->id ? oldest : latest;
}

/* A CAS may fail on a stale value, but succeeds only on the latest. */
static struct history *choose_write(struct history *latest, const struct operation *operation)
{
    bool is_cas = operation->action == CAS;
    if (!operation->code || !(is_cas || operation->action == LOAD))
        return latest;
    memory_order order = is_cas ? operation->failure_order : operation->order;
    struct history *usual = is_cas ? latest : usual_write(latest, order);
    if (execution.repeating)
        return usual;
    if (usual != latest)
        return choose(STALE_READ, 2) ? latest : usual;
    struct history *options[1 + MOST_STALE] = {latest};
    unsigned count = 1;
    for (struct history *w = latest; count <= MOST_STALE && w->older && !hides_older(w, order);) {
        w = w->older;
        if (options[count - 1]->value == w->value && count > 2)
            count--; /* of many equal writes, the oldest orders least */
        if (!is_cas || w->value != operation->expected)
            options[count++] = w;
    }
    return options[choose(STALE_READ, count)];
}

static void observe(struct history *write, memory_order order)
{
    unsigned self = machine.current->id;
    if (!write->seen[self])
        write->seen[self] = clocks[self].of[self];
    write->sequential |= order == SEQ_CST;
}

static void read_from(struct history *write, memory_order order)
{
    observe(write, order);
    if (order != RELAXED && order != RELEASE)
        clock_merge(&clocks[machine.current->id], &write->released);
}

static void write_after(struct history **latest, const struct operation *operation)
{
    memory_order order = operation->order;
    struct history *write = add_write(latest, *latest, machine_apply(operation));
    observe(write, order);
    fate_note_write(operation->address);
    if (operation->action != STORE)
        write->released = write->older->released; /* continues the release sequence */
    if (order != RELAXED && order != ACQUIRE)
        clock_merge(&write->released, &clocks[machine.current->id]);
}

/* Whether a spinner that does this is still only going round. */
static bool is_repetition(const struct operation *operation)
{
    struct history *latest = *races_atomic(operation->address, operation->size, operation->code);
    unsigned self = machine.current->id;
    if (latest && operation->action == LOAD)
        return usual_write(latest, operation->order)->seen[self];
    return latest && operation->action == STORE && latest->seen[self] &&
           operation->operand == latest->value;
}

static void trace_operation(const struct operation *operation, uint64_t value, bool stale)
{
    static const char *const actions[] = {"load", "store", "swap", "add",
                                          "sub",  "or",    "and",  "cas"};
    static const char *const orders[] = {"relaxed", "consume", "acquire",
                                         "release", "acq_rel", "seq_cst"};
    trace(operation->code, "%s %s %p: %#" PRIx64 "%s, now %#" PRIx64, orders[operation->order],
          actions[operation->action], operation->address, value, stale ? " (stale)" : "",
          machine_peek(operation->address, operation->size));
}

uint64_t driver_atomic(const struct operation *operation)
{
    if (operation->code && !(execution.repeating && is_repetition(operation))) {
        execution.repeating = false;
        schedule_point();
    }
    clock_tick();
    struct history **latest = races_atomic(operation->address, operation->size, operation->code);
    uint64_t in_memory = machine_peek(operation->address, operation->size);
    if (!*latest || (*latest)->value != in_memory)
        add_write(latest, NULL, in_memory); /* its initial value */

    struct history *source = choose_write(*latest, operation);
    bool stale = source != *latest;
    source->stale_for |= (unsigned)stale << machine.current->id;
    bool failed = operation->action == CAS && source->value != operation->expected;
    if (operation->action != STORE)
        read_from(source, failed ? operation->failure_order : operation->order);
    if (operation->action != LOAD && !failed)
        write_after(latest, operation);
    if (tracing && operation->code && !execution.repeating)
        trace_operation(operation, source->value, stale);
    clock_tick(); /* a release does not cover the accesses that follow it */
    return source->value;
}
