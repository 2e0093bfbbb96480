/* Builds a balanced tree for a number of parties, keeping those of one domain together. */
#include "core/lifetime.h"
#include "sys/memory.h"

#include <phaser/tree.h>

#include <stdlib.h>

struct plan {
    phaser_shape_t shape;
    int *order;               /* the parties, sorted by domain */
    phaser_party_t **handles; /* the caller gets them only if all goes well */
};

/* Compares two parties by their outermost `levels` domains. */
static int compare_domains(const phaser_shape_t *shape, int a, int b, int levels)
{
    for (int level = 0; level < levels; level++) {
        int first = shape->domains[(size_t)a * (size_t)shape->levels + (size_t)level];
        int second = shape->domains[(size_t)b * (size_t)shape->levels + (size_t)level];
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

static int compare_parties(const void *first, const void *second, void *context)
{
    const phaser_shape_t *shape = context;
    int a = *(const int *)first;
    int b = *(const int *)second;
    int order = compare_domains(shape, a, b, shape->levels);
    return order ? order : a - b;
}

/* The end of the unit that starts at `start`: a domain of `level`, or below the last, one party. */
static int unit_end(const struct plan *plan, int start, int end, int level)
{
    int at = start + 1;
    while (level < plan->shape.levels && at < end &&
           compare_domains(&plan->shape, plan->order[start], plan->order[at], level + 1) == 0)
        at++;
    return at;
}

static int count_units(const struct plan *plan, int start, int end, int level)
{
    int units = 0;
    for (; start < end; start = unit_end(plan, start, end, level))
        units++;
    return units;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the tree, which is logarithmic at each level */
static int fill(const struct plan *plan, phaser_t *p, int start, int end, int level);

/* Makes a run of parties into one member of `p`. */
static int add_member(const struct plan *plan, phaser_t *p, int start, int end, int level)
{
    if (end - start == 1)
        return phaser_join(p, PHASER_SIGNAL_WAIT, &plan->handles[plan->order[start]]);
    phaser_t *child = core_create(&(phaser_options_t){.parent = p});
    if (!child)
        return PHASER_NO_MEMORY;
    child->owner = child->root;
    int result = fill(plan, child, start, end, level);
    core_hand_to_root(child);
    return result;
}

static int fill(const struct plan *plan, phaser_t *p, int start, int end, int level)
{
    int64_t units = count_units(plan, start, end, level);
    if (units == 1 && level < plan->shape.levels)
        return fill(plan, p, start, end, level + 1);
    /* The fewest members whose subtrees can hold the units at the least depth, evenly loaded. */
    int64_t capacity = 1;
    while (capacity * plan->shape.fan_in < units)
        capacity *= plan->shape.fan_in;
    for (int64_t members = (units + capacity - 1) / capacity; members > 0; members--) {
        int stop = start;
        for (int64_t share = units / members; share > 0; share--, units--)
            stop = unit_end(plan, stop, end, level);
        int result = add_member(plan, p, start, stop, level);
        if (result < 0)
            return result;
        start = stop;
    }
    return 0;
}
/* NOLINTEND(misc-no-recursion) */

static int build(struct plan *plan, int parties, phaser_t **out, const phaser_options_t *options)
{
    for (int i = 0; i < parties; i++)
        plan->order[i] = i;
    qsort_r(plan->order, (size_t)parties, sizeof *plan->order, compare_parties, &plan->shape);
    phaser_t *root;
    int result = phaser_create(&root, 0, options);
    if (result < 0)
        return result;
    result = fill(plan, root, 0, parties, 0);
    if (result < 0)
        phaser_destroy(root);
    else
        *out = root;
    return result;
}

int phaser_create_tree(phaser_t **out, int parties, phaser_party_t **handles,
                       const phaser_shape_t *shape, const phaser_options_t *options)
{
    struct plan plan = {.shape = shape ? *shape : (phaser_shape_t){0}};
    if (plan.shape.fan_in == 0)
        plan.shape.fan_in = FAN_IN;
    if (!out || !handles || parties < 1 || (options && options->parent) || plan.shape.fan_in < 2 ||
        plan.shape.fan_in > PHASER_MAX_PARTIES || (unsigned)plan.shape.levels > PHASER_MAX_LEVELS ||
        (plan.shape.levels > 0 && !plan.shape.domains))
        return PHASER_INVALID;
    size_t count = (size_t)parties;
    plan.order = sys_alloc(count * sizeof *plan.order, _Alignof(int));
    plan.handles = sys_alloc(count * sizeof(phaser_party_t *), _Alignof(phaser_party_t *));
    int result =
        plan.order && plan.handles ? build(&plan, parties, out, options) : PHASER_NO_MEMORY;
    for (size_t i = 0; result == 0 && i < count; i++)
        handles[i] = plan.handles[i];
    sys_free(plan.order);
    sys_free(plan.handles);
    return result;
}
