/* phaser_create(), where the layers are put together. */
#include "core/lifetime.h"
#include "inspect/attach.h"

/* Also runs if the progress hook throws while a child waits to register. */
static void destroy_unless_null(phaser_t *const *p)
{
    if (*p)
        phaser_destroy(*p);
}

int phaser_create(phaser_t **out, int parties, const phaser_options_t *options)
{
    int result = core_check_arguments(out, parties, &options);
    if (result < 0)
        return result;
    if (options->on_peer_death || options->max_handles || options->max_reduce_bytes)
        return PHASER_INVALID; /* they are for shared phasers */
    phaser_t *p ON_EXIT(destroy_unless_null) = core_create(options);
    if (!p)
        return PHASER_NO_MEMORY;
    result = p->parent ? 0 : inspect_attach(p, options);
    if (result == 0)
        result = core_populate(p, (unsigned)parties);
    if (result < 0)
        return result;
    *out = p;
    p = NULL;
    return 0;
}
