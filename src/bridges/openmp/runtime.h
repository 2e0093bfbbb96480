/* The OpenMP runtimes in the process, and which of them a call was meant for.
 *
 * There may be several, such as the renamed copies of libgomp in Python packages. The calls that
 * the drop-in does not replace go straight to one of them, and those that it does must follow. */
#ifndef OPENMP_RUNTIME_H
#define OPENMP_RUNTIME_H

#include "gomp.h"
#include "module.h"

#include <phaser.h>

/* Never changed once it is made, and never freed. Its module stays loaded. */
struct runtime {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define POINTER_TO(result, name, parameters) result(*name) parameters;
    REPLACED_FUNCTIONS(POINTER_TO) /* NULL where the runtime is too old to have one */
    CALLED_FUNCTIONS(POINTER_TO)
    struct module module;
    bool is_libgomp;        /* and no other library wraps its functions */
    bool has_new_barriers;  /* entry points that the drop-in does not replace */
    bool displays_affinity; /* it prints as regions start */
    phaser_wait_policy_t wait_policy;
    int64_t spin_ns; /* 0 for libphaser's own */
    const struct runtime *next;
};

/* False only after a dlclose() that bypassed the drop-in. */
bool runtime_is_loaded(const struct runtime *runtime);

/* The runtime that the code at `address` would call without the drop-in. A tail call leaves an
 * address that says nothing, and then the answer is `likely`, if that is not NULL. The result is
 * NULL only if the process has no runtime. */
const struct runtime *runtime_for(uintptr_t address, const struct runtime *likely);

#endif
