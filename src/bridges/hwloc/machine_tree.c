/* Turns each party's place in hwloc's tree into the domains of a phaser_shape_t.
 *
 * NUMA nodes hang beside that tree, but hwloc attaches each to an object that has exactly its CPUs,
 * adding a group if there is none. So the ordinary levels cover them too. */
#include "places.h"

#include <phaser/hwloc.h>

#include <stdlib.h>

static hwloc_obj_t cpu_of(hwloc_topology_t topology, const int *cpus, int party, int parties)
{
    if (cpus)
        return hwloc_get_pu_obj_by_os_index(topology, (unsigned)cpus[party]);
    long long count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    return hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, (unsigned)(party * count / parties));
}

static int build(phaser_t **out, int parties, phaser_party_t **handles, const int *cpus,
                 hwloc_topology_t topology, const phaser_options_t *options)
{
    /* Depth 0 is the machine. The last is the CPUs, which count too when parties share them. */
    int levels = hwloc_topology_get_depth(topology) - 1;
    levels = levels < PHASER_MAX_LEVELS ? levels : PHASER_MAX_LEVELS;
    int *domains = calloc((size_t)parties, (size_t)levels * sizeof *domains);
    if (!domains)
        return PHASER_NO_MEMORY;
    int result = 0;
    int *domain = domains;
    for (int party = 0; party < parties && result == 0; party++) {
        hwloc_obj_t cpu = cpu_of(topology, cpus, party, parties);
        for (int depth = 1; cpu && depth <= levels; depth++)
            *domain++ = (int)hwloc_get_ancestor_obj_by_depth(topology, depth, cpu)->gp_index;
        result = cpu ? 0 : PHASER_INVALID;
    }
    if (result == 0)
        result =
            phaser_create_tree(out, parties, handles,
                               &(phaser_shape_t){.levels = levels, .domains = domains}, options);
    free(domains);
    return result;
}

/* Keeps the CPUs that any of the process's threads may use. hwloc's flag for this does nothing if
 * their masks differ. */
static bool restrict_to_process(hwloc_topology_t topology)
{
    hwloc_cpuset_t owned = hwloc_bitmap_alloc();
    if (!owned)
        return false;
    /* The masks cannot be read while threads keep starting and ending. All CPUs then count. */
    bool done = hwloc_get_cpubind(topology, owned, HWLOC_CPUBIND_PROCESS) != 0 ||
                hwloc_topology_restrict(topology, owned, 0) == 0;
    hwloc_bitmap_free(owned);
    return done;
}

static int build_here(phaser_t **out, int parties, phaser_party_t **handles, const int *cpus,
                      const phaser_options_t *options)
{
    /* Left to itself, hwloc binds the calling thread to each CPU in turn to question it. */
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING;
    if (!cpus)
        flags |= HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM;
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return PHASER_SYSTEM_ERROR;
    int result = PHASER_SYSTEM_ERROR;
    if (hwloc_topology_set_flags(topology, flags) == 0 && hwloc_topology_load(topology) == 0 &&
        (cpus || restrict_to_process(topology)))
        result = build(out, parties, handles, cpus, topology, options);
    hwloc_topology_destroy(topology);
    return result;
}

int phaser_create_machine_tree(phaser_t **out, int parties, phaser_party_t **handles,
                               const int *cpus, hwloc_topology_t topology,
                               const phaser_options_t *options)
{
    if (parties < 1)
        return PHASER_INVALID;
    if (topology)
        return build(out, parties, handles, cpus, topology, options);
    if (cpus || !places_are_in_use())
        return build_here(out, parties, handles, cpus, options);

    int *bound = places_cpus(parties);
    int result = bound ? build_here(out, parties, handles, bound, options) : PHASER_NO_MEMORY;
    free(bound);
    return result;
}
