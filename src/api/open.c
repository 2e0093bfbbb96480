/* The calls that make and find shared phasers. */
#include "api/lifetime.h"
#include "shared/lock.h"
#include "shared/reap.h"
#include "shared/team.h"
#include "sys/liveness.h"

#include <phaser/shared.h>

#include <string.h>

static int read_request(struct open_request *request, phaser_t **out, int parties,
                        const phaser_options_t *options, int team_size, bool is_placed)
{
    int result = check_creation(out, team_size ? team_size : parties, &options);
    if (result < 0)
        return result;
    *request = (struct open_request){options, .parties = (unsigned)parties, .deadline_ns = NEVER};
    if (options->parent || (options->persistent && (team_size || is_placed)) ||
        !segment_config_from(&request->config, options, (uint32_t)team_size, is_placed))
        return PHASER_INVALID;
    return 0;
}

/* The name without its leading slash, or NULL if it is not valid. */
static const char *bare_name(const char *name)
{
    if (!name)
        return NULL;
    name += name[0] == '/';
    size_t length = strnlen(name, PHASER_MAX_NAME + 1);
    bool valid = length > 0 && length <= PHASER_MAX_NAME && !strchr(name, '/') &&
                 strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
    return valid ? name : NULL;
}

static int hand_over(phaser_t *p, int result, phaser_t **out)
{
    if (result == 0)
        *out = p;
    else
        discard_phaser(&p);
    return result;
}

/* What phaser_open_team() adds to phaser_open(). */
struct membership {
    uint32_t rank;
    bool *absent;
    phaser_party_t **party;
};

static int open_named(phaser_t **out, const char *name, const struct open_request *request,
                      const struct membership *member)
{
    phaser_options_t options = *request->options;
    options.name = options.name ? options.name : name;
    WAITER(waiter, &inside_nothing);
    int result;
    do {
        phaser_t *p = make_phaser(&options);
        result = p ? shared_open(waiter, p, name, request) : PHASER_NO_MEMORY;
        if (result == 0 && member)
            result = team_enter(waiter, p, name, member->rank, request->deadline_ns, member->absent,
                                member->party);
        hand_over(p, result, out);
    } while (result == OPEN_AGAIN);
    return result;
}

int phaser_open(phaser_t **out, const char *name, int parties, const phaser_options_t *options)
{
    struct open_request request;
    name = bare_name(name);
    int result = name ? read_request(&request, out, parties, options, 0, false) : PHASER_INVALID;
    return result < 0 ? result : open_named(out, name, &request, NULL);
}

int phaser_open_team(phaser_t **out, phaser_party_t **party, const char *name, int rank, int size,
                     const struct timespec *monotonic_deadline, bool *absent,
                     const phaser_options_t *options)
{
    struct open_request request;
    struct limits limits;
    name = bare_name(name);
    if (!party || !name || rank < 0 || rank >= size ||
        !limits_until(&limits, monotonic_deadline, NULL))
        return PHASER_INVALID;
    int result = read_request(&request, out, 0, options, size, false);
    if (result < 0)
        return result;
    for (int other = 0; absent && other < size; other++)
        absent[other] = other != rank; /* for a timeout before the team is found */
    request.deadline_ns = limits.deadline_ns;
    return open_named(out, name, &request, &(struct membership){(uint32_t)rank, absent, party});
}

int phaser_unlink(const char *name)
{
    name = bare_name(name);
    if (!name)
        return PHASER_INVALID;
    return sys_shm_unlink(name) ? 0 : PHASER_SYSTEM_ERROR;
}

/* Mappings start on a page, so every process skips the same bytes. Takes them off `size`. */
static void *align(void *memory, size_t *size)
{
    size_t skipped = (0 - (uintptr_t)memory) % _Alignof(struct segment);
    *size = *size > skipped ? *size - skipped : 0;
    return at_distance(memory, skipped);
}

size_t phaser_memory_size(const phaser_options_t *options)
{
    struct open_request request;
    phaser_t *unused;
    if (read_request(&request, &unused, 0, options, 0, true) < 0)
        return 0;
    return segment_size(&request.config) + _Alignof(struct segment);
}

int phaser_place(phaser_t **out, void *memory, size_t size, int parties,
                 const phaser_options_t *options)
{
    struct open_request request;
    int result = memory ? read_request(&request, out, parties, options, 0, true) : PHASER_INVALID;
    if (result < 0)
        return result;
    memory = align(memory, &size);
    if (size < segment_size(&request.config))
        return PHASER_SEGMENT_TRUNCATED;
    WAITER(waiter, &inside_nothing);
    phaser_t *p = make_phaser(request.options);
    return hand_over(p, p ? shared_place(waiter, p, memory, &request) : PHASER_NO_MEMORY, out);
}

int phaser_attach(phaser_t **out, void *memory, size_t size, const phaser_options_t *options)
{
    struct open_request request;
    int result = memory ? read_request(&request, out, 0, options, 0, true) : PHASER_INVALID;
    if (result < 0)
        return result;
    memory = align(memory, &size);
    WAITER(waiter, &inside_nothing);
    phaser_t *p = make_phaser(request.options);
    return hand_over(p, p ? shared_attach(waiter, p, memory, size, &request) : PHASER_NO_MEMORY,
                     out);
}

int phaser_dead_peers(phaser_t *p, int *process_ids, int capacity)
{
    if (!p || capacity < 0 || (!process_ids && capacity > 0))
        return PHASER_INVALID;
    if (!p->attachment)
        return 0;
    CALL_ON(waiter, p);
    int result = segment_lock(waiter, p, NEVER);
    if (result < 0)
        return result;
    reap_the_dead(waiter, p);
    const struct segment *segment = segment_of(p);
    uint32_t count = sys_load(&segment->death_count, RELAXED); /* under the lock */
    for (uint32_t i = 0; i < count && i < (uint32_t)capacity; i++) {
        uint64_t token = segment->deaths[(count - 1 - i) % DEATHS_REMEMBERED];
        process_ids[i] = i < DEATHS_REMEMBERED ? token_process_id(token) : 0;
    }
    segment_unlock(p);
    return (int)count;
}
