/* No lock is held around a call to the loader, since a region may run in a constructor. Threads
 * that race to learn one thing each work it out, and one of them publishes it. */
#include "runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BINDINGS_KEPT = 8 }; /* modules whose calls one thread alternates between */

static _Atomic(const struct runtime *) runtimes;

/* The runtime that the program started with. It comes first in the search order of every module. */
static _Atomic(const struct runtime *) initial_runtime;
static atomic_bool has_started;

/* module_unloads(), when it was last read outside a region. */
static _Atomic unsigned long long unloads;

/* What this thread has learnt of modules, while `unloads` stays the same. */
static _Thread_local struct {
    unsigned long long unloads;
    unsigned count;
    struct binding {
        uintptr_t start, end;
        const struct runtime *runtime; /* NULL if the module makes no OpenMP calls */
    } bindings[BINDINGS_KEPT];
} cache;

static bool setting_starts_with(const char *name, const char *word)
{
    const char *value = getenv(name);
    return value && strncasecmp(value + strspn(value, " \t"), word, strlen(word)) == 0;
}

static phaser_wait_policy_t read_wait_policy(void)
{
    const char *own = getenv("PHASER_WAIT_POLICY");
    if (own && *own)
        return PHASER_POLICY_DEFAULT;
    if (setting_starts_with("OMP_WAIT_POLICY", "passive"))
        return PHASER_POLICY_PASSIVE;
    return setting_starts_with("OMP_WAIT_POLICY", "active") ? PHASER_POLICY_ACTIVE
                                                            : PHASER_POLICY_DEFAULT;
}

static void find(struct runtime *runtime, void *scope, void *function, const char *name)
{
    void *address = dlsym(scope, name);
    memcpy(function, &address, sizeof address); /* ISO C has no such cast */
    if (address && !module_holds(&runtime->module, (uintptr_t)address))
        runtime->is_libgomp = false;
}

static void fill(struct runtime *runtime, void *scope)
{
    void *own = dlopen(runtime->module.path, RTLD_LAZY | RTLD_NOLOAD); /* never closed */
    runtime->is_libgomp =
        own && module_is_runtime(&runtime->module) && !dlsym(own, "__kmpc_fork_call");
    scope = scope ? scope : own;
#define FIND(result, name, parameters) find(runtime, scope, &runtime->name, #name);
    REPLACED_FUNCTIONS(FIND)
    CALLED_FUNCTIONS(FIND)
    runtime->has_new_barriers = dlsym(scope, "GOMP_barrier_ext");
    runtime->displays_affinity = setting_starts_with("OMP_DISPLAY_AFFINITY", "true");
    runtime->wait_policy = read_wait_policy();
    dlerror(); /* the program must not find our failed look-ups there */
}

static const struct runtime *listed(const struct runtime *list, const struct module *module)
{
    while (list && list->module.start != module->start)
        list = list->next;
    return list;
}

/* Takes its functions from `scope`, or if that is NULL from the module itself. */
static const struct runtime *runtime_in(const struct module *module, void *scope)
{
    const struct runtime *head = runtimes;
    const struct runtime *known = listed(head, module);
    if (known)
        return known;
    struct runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime)
        return NULL;
    runtime->module = *module;
    fill(runtime, scope);
    do {
        runtime->next = head;
        if (atomic_compare_exchange_strong(&runtimes, &head, runtime))
            return runtime;
    } while (!(known = listed(head, module)));
    free(runtime);
    return known;
}

/* The runtime that a look-up in `scope` finds. */
static const struct runtime *search(void *scope)
{
    struct module module;
    uintptr_t address = (uintptr_t)dlsym(scope, "GOMP_barrier");
    dlerror();
    if (!address || !module_at(address, &module) || module_holds(&module, (uintptr_t)search))
        return NULL;
    return runtime_in(&module, scope == RTLD_NEXT ? scope : NULL);
}

/* Also called on first use, because another library's constructor may run before this one. */
__attribute__((constructor)) static void start(void)
{
    if (has_started)
        return;
    initial_runtime = search(RTLD_NEXT);
    has_started = true;
}

/* As the loader would choose for a call that it has not bound yet. */
static const struct runtime *search_from(const struct module *caller)
{
    struct module first;
    int count = module_runtimes(&first);
    const struct runtime *runtime = count == 1 ? runtime_in(&first, NULL) : search(RTLD_NEXT);
    void *handle = runtime || !caller ? NULL : dlopen(caller->path, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        runtime = search(handle);
        dlclose(handle);
    }
    return runtime || count == 0 ? runtime : runtime_in(&first, NULL);
}

static const struct runtime *runtime_of(const struct module *caller)
{
    if (module_is_runtime(caller)) /* a tail call from a region's body */
        return runtime_in(caller, NULL);
    struct module bound;
    enum openmp_use use = module_openmp_use(caller, &bound);
    if (use == USE_NONE)
        return NULL;
    return use == USE_BOUND ? runtime_in(&bound, NULL) : search_from(caller);
}

static bool is_in_region(const struct runtime *runtime)
{
    return runtime && runtime->omp_get_level && runtime->omp_get_level() > 0;
}

static const struct binding *cached(uintptr_t address)
{
    unsigned long long latest = unloads;
    if (cache.unloads != latest) {
        memset(&cache, 0, sizeof cache);
        cache.unloads = latest;
    }
    for (const struct binding *at = cache.bindings; at < cache.bindings + BINDINGS_KEPT; at++)
        if (address >= at->start && address < at->end)
            return at;
    return NULL;
}

/* Another module may have taken the place of one that was unloaded. To ask takes a lock, so the
 * threads of a region rely on the answer from its start. */
static const struct runtime *bound_runtime(uintptr_t address)
{
    const struct binding *binding = cached(address);
    if (binding && (!binding->runtime || is_in_region(binding->runtime)))
        return binding->runtime;
    unsigned long long latest = module_unloads();
    if (unloads != latest)
        unloads = latest;
    if ((binding = cached(address)))
        return binding->runtime;
    struct module caller;
    if (!module_at(address, &caller))
        return NULL;
    int saved = errno;
    const struct runtime *runtime = runtime_of(&caller);
    errno = saved;
    cache.bindings[cache.count++ % BINDINGS_KEPT] =
        (struct binding){caller.start, caller.end, runtime};
    return runtime;
}

__attribute__((noinline)) static const struct runtime *look_up(uintptr_t address,
                                                               const struct runtime *likely)
{
    start();
    const struct runtime *runtime = initial_runtime;
    if (runtime || (runtime = bound_runtime(address)) || (runtime = likely))
        return runtime;
    for (runtime = runtimes; runtime; runtime = runtime->next)
        if (is_in_region(runtime))
            return runtime;
    memset(cache.bindings, 0, sizeof cache.bindings); /* one without a runtime may be stale */
    runtime = bound_runtime(address);
    return runtime ? runtime : search_from(NULL);
}

const struct runtime *runtime_for(uintptr_t address, const struct runtime *likely)
{
    const struct runtime *runtime = initial_runtime;
    return runtime ? runtime : look_up(address, likely);
}
