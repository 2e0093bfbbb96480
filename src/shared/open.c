#include "shared/open.h"

#include "shared/lock.h"
#include "shared/reap.h"
#include "shared/team.h"

#include <errno.h>

static int system_error(void)
{
    return errno == ENOMEM || errno == ENOSPC ? PHASER_NO_MEMORY : PHASER_SYSTEM_ERROR;
}

static int adopt(phaser_t *root, struct mapping *mapping, int result)
{
    if (result == 0)
        result = attachment_create(root, mapping);
    if (result < 0)
        mapping_close(mapping);
    return result;
}

/* The phaser is whole, and its creator watched, before anyone else can find it. */
static int create(struct waiter *waiter, phaser_t *root, struct mapping *mapping,
                  const struct open_request *request)
{
    if (!mapping_commit(mapping, 0, segment_slots_offset(&request->config)))
        return adopt(root, mapping, PHASER_NO_MEMORY);
    segment_format(mapping->segment, &request->config, request->parties);
    int result = adopt(root, mapping, 0);
    if (result == 0)
        result = attachment_enrol(root, true);
    if (result == 0 && request->config.team_size)
        result = team_prepare(waiter, root);
    if (result == 0)
        segment_publish(mapping->segment);
    return result;
}

bool shared_remove_name(const phaser_t *root, const char *name)
{
    sys_assert(segment_is_locked(root));
    return !sys_shm_has_name(&root->attachment->mapping.file, name) || sys_shm_unlink(name) ||
           errno == ENOENT;
}

/* Under the lock. `name` is NULL for a placed segment. */
static int admit(struct waiter *waiter, phaser_t *root, const char *name,
                 const struct open_request *request)
{
    const struct segment_config *config = &segment_of(root)->header.config;
    if (name && !sys_shm_has_name(&root->attachment->mapping.file, name))
        return OPEN_AGAIN;
    bool deserted = !reap_finds_anyone_alive(root);
    bool stale = name && deserted && !config->is_persistent;
    if (stale) /* a child of fork() may still have it, and must not wait there */
        reap_end_phaser(waiter, root, 0);
    if (stale || (name && team_has_begun_or_failed(root)))
        return shared_remove_name(root, name) ? OPEN_AGAIN : PHASER_SYSTEM_ERROR;
    if (!segment_config_satisfies(config, request->options, request->config.team_size))
        return PHASER_MISMATCH;
    if (deserted || attachment_enrol(root, true) == PHASER_SEGMENT_FULL)
        reap_the_dead(waiter, root);
    return attachment_enrol(root, true);
}

static int enter(struct waiter *waiter, phaser_t *root, const char *name,
                 const struct open_request *request)
{
    int result = segment_lock(waiter, root, request->deadline_ns);
    if (result < 0)
        return result;
    result = admit(waiter, root, name, request);
    segment_unlock(root);
    return result;
}

static int map(struct mapping *mapping, const struct segment_config *config)
{
    mapping->segment = sys_shm_map(&mapping->file, 0, segment_size(config));
    mapping->size = mapping->segment ? segment_size(config) : 0;
    return mapping->segment ? 0 : system_error();
}

static int create_named(struct waiter *waiter, phaser_t *root, const char *name,
                        const struct open_request *request)
{
    struct mapping mapping = {0};
    if (!sys_shm_create(&mapping.file, segment_size(&request->config)))
        return system_error();
    int result = map(&mapping, &request->config);
    result = result < 0 ? adopt(root, &mapping, result) : create(waiter, root, &mapping, request);
    if (result < 0 || sys_shm_publish(&mapping.file, name))
        return result;
    return errno == EEXIST ? OPEN_AGAIN : system_error();
}

int shared_open(struct waiter *waiter, phaser_t *root, const char *name,
                const struct open_request *request)
{
    struct mapping mapping = {0};
    struct segment_header header = {0};
    size_t size;
    if (!sys_shm_open(&mapping.file, name, &size, &header, sizeof header))
        return errno == ENOENT ? create_named(waiter, root, name, request) : system_error();
    int result = segment_check(&header, size);
    if (result == 0)
        result = header.config.is_placed ? PHASER_SEGMENT_FOREIGN : map(&mapping, &header.config);
    result = adopt(root, &mapping, result);
    return result < 0 ? result : enter(waiter, root, name, request);
}

int shared_place(struct waiter *waiter, phaser_t *root, void *memory,
                 const struct open_request *request)
{
    return create(waiter, root, &(struct mapping){.segment = memory}, request);
}

int shared_attach(struct waiter *waiter, phaser_t *root, void *memory, size_t size,
                  const struct open_request *request)
{
    struct mapping mapping = {.segment = memory};
    int result = segment_check(&mapping.segment->header, size);
    if (result == 0 && !mapping.segment->header.config.is_placed)
        result = PHASER_SEGMENT_FOREIGN;
    result = adopt(root, &mapping, result);
    return result < 0 ? result : enter(waiter, root, NULL, request);
}
