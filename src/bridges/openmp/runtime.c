/* No lock is held around a call to the loader, since a region may run in a constructor. Threads
 * that race to learn one thing each work it out, and one of them publishes it. */
#include "runtime.h"

#include "team.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BINDINGS_KEPT = 8 }; /* modules whose calls one thread alternates between */

static _Atomic(const struct runtime *) runtimes;

/* The runtime that the program started with. It comes first in the search order of every module. */
static _Atomic(const struct runtime *) initial_runtime;
static atomic_bool has_started;

/* The highest module_unloads() that has been read, and the calls of dlclose() that may pass it.
 * Both are sequentially consistent: dlclose() raises the first before it lowers the second, and
 * bound_runtime() reads them in the other order, so it sees the call or its count. */
static _Atomic unsigned long long unloads;
static atomic_uint closers;

/* What is known of some modules, while `unloads` stays the same. */
struct cache {
    unsigned long long unloads;
    unsigned count;
    struct binding {
        uintptr_t start, end;
        const struct runtime *runtime; /* NULL if the module makes no OpenMP calls */
    } bindings[BINDINGS_KEPT];
};

static _Thread_local struct cache own_cache;

/* Tells a region's workers what its first thread found, so that they need not ask the loader. */
static struct cache common_cache;
static pthread_mutex_t common_lock = PTHREAD_MUTEX_INITIALIZER;

static bool setting_starts_with(const char *name, const char *word)
{
    const char *value = getenv(name);
    return value && strncasecmp(value + strspn(value, " \t"), word, strlen(word)) == 0;
}

static bool is_set(const char *name)
{
    const char *value = getenv(name);
    return value && *value;
}

/* libphaser's own settings come first. Like libgomp, the default spins through longer waits than
 * libphaser would. */
static void read_wait_settings(struct runtime *runtime)
{
    if (is_set("PHASER_WAIT_POLICY")) {
        runtime->wait_policy = PHASER_POLICY_DEFAULT;
    } else if (setting_starts_with("OMP_WAIT_POLICY", "passive")) {
        runtime->wait_policy = PHASER_POLICY_PASSIVE;
    } else if (setting_starts_with("OMP_WAIT_POLICY", "active")) {
        runtime->wait_policy = PHASER_POLICY_ACTIVE;
    } else {
        runtime->wait_policy = PHASER_POLICY_ADAPTIVE;
        runtime->spin_ns = is_set("PHASER_SPIN") ? 0 : TEAM_LONG_WAIT_NS;
    }
}

/* Leaves no error for the program to find. */
static uintptr_t ask_loader(void *scope, const char *name)
{
    uintptr_t address = (uintptr_t)dlsym(scope, name);
    dlerror();
    return address;
}

static void find(struct runtime *runtime, void *scope, void *function, const char *name)
{
    uintptr_t address = scope ? ask_loader(scope, name) : module_symbol(&runtime->module, name);
    memcpy(function, &address, sizeof address); /* ISO C has no such cast */
    if (address && !module_holds(&runtime->module, address))
        runtime->is_libgomp = false;
}

static void fill(struct runtime *runtime, void *scope)
{
    const struct module *module = &runtime->module;
    runtime->is_libgomp = module_is_runtime(module) && !module_symbol(module, "__kmpc_fork_call");
#define FIND(result, name, parameters) find(runtime, scope, &runtime->name, #name);
    REPLACED_FUNCTIONS(FIND)
    CALLED_FUNCTIONS(FIND)
    runtime->has_new_barriers = module_symbol(module, "GOMP_barrier_ext");
    runtime->displays_affinity = setting_starts_with("OMP_DISPLAY_AFFINITY", "true");
    read_wait_settings(runtime);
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
    uintptr_t address = ask_loader(scope, "GOMP_barrier");
    if (!address || !module_at(address, &module) || module_holds(&module, (uintptr_t)search))
        return NULL;
    return runtime_in(&module, scope == RTLD_NEXT ? scope : NULL);
}

static void forget_after_fork(void)
{
    common_cache = (struct cache){0};
    pthread_mutex_init(&common_lock, NULL);
}

/* Also called on first use, because another library's constructor may run before this one. */
__attribute__((constructor)) static void start(void)
{
    if (has_started)
        return;
    initial_runtime = search(RTLD_NEXT);
    pthread_atfork(NULL, NULL, forget_after_fork);
    has_started = true;
}

static bool is_in_region(const struct runtime *runtime)
{
    return runtime && runtime->omp_get_level && runtime->omp_get_level() > 0;
}

/* As the loader would choose for a call that it has not bound yet. It is asked only if there is a
 * choice, because its lock may be held by a constructor that waits for this thread. */
static const struct runtime *search_from(const struct module *caller)
{
    struct module module;
    bool has_choice = module_runtime(1, &module);
    const struct runtime *runtime = has_choice ? search(RTLD_NEXT) : NULL;
    void *handle =
        has_choice && !runtime && caller ? dlopen(caller->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (handle) {
        runtime = search(handle);
        dlclose(handle);
    }
    return runtime || !module_runtime(0, &module) ? runtime : runtime_in(&module, NULL);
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

static const struct binding *recall(struct cache *cache, uintptr_t address)
{
    unsigned long long latest = unloads;
    if (cache->unloads != latest)
        *cache = (struct cache){.unloads = latest};
    for (const struct binding *at = cache->bindings; at < cache->bindings + BINDINGS_KEPT; at++)
        if (address >= at->start && address < at->end)
            return at;
    return NULL;
}

static void remember(struct cache *cache, struct binding binding)
{
    cache->bindings[cache->count++ % BINDINGS_KEPT] = binding;
}

static struct binding learn(uintptr_t address)
{
    pthread_mutex_lock(&common_lock);
    const struct binding *known = recall(&common_cache, address);
    struct binding binding = known ? *known : (struct binding){0};
    pthread_mutex_unlock(&common_lock);
    struct module caller;
    if (known || !module_at(address, &caller))
        return binding;
    int saved = errno;
    binding = (struct binding){caller.start, caller.end, runtime_of(&caller)};
    errno = saved;
    pthread_mutex_lock(&common_lock);
    remember(&common_cache, binding);
    pthread_mutex_unlock(&common_lock);
    return binding;
}

static void count_unloads(void)
{
    unsigned long long latest = module_unloads();
    for (unsigned long long seen = unloads; seen < latest;)
        if (atomic_compare_exchange_weak(&unloads, &seen, latest))
            break;
}

/* Another module may have taken the place of one that was unloaded. To ask takes a lock that the
 * program's own walks of the modules hold, and that a forked child can inherit. So it is asked only
 * during a dlclose(). */
static const struct runtime *bound_runtime(uintptr_t address)
{
    if (closers)
        count_unloads();
    const struct binding *known = recall(&own_cache, address);
    if (known)
        return known->runtime;
    struct binding binding = learn(address);
    remember(&own_cache, binding);
    return binding.runtime;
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
    return search_from(NULL);
}

const struct runtime *runtime_for(uintptr_t address, const struct runtime *likely)
{
    const struct runtime *runtime = initial_runtime;
    return runtime ? runtime : look_up(address, likely);
}

bool runtime_is_loaded(const struct runtime *runtime)
{
    struct module module;
    return runtime == initial_runtime ||
           (module_at(runtime->module.start, &module) && module.dynamic == runtime->module.dynamic);
}

/* Runtimes stay loaded, as their threads may be in our code, if only from a destructor's region.
 * That is arranged here, where the thread is about to take the loader's lock in any case. */
PHASER_API int dlclose(void *handle)
{
    struct module module;
    for (int index = 0; module_runtime(index, &module); index++)
        dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD); /* never closed */
    int (*next)(void *);
    uintptr_t address = ask_loader(RTLD_NEXT, "dlclose");
    memcpy(&next, &address, sizeof next);
    closers++; /* pairs with bound_runtime() */
    int result = next(handle);
    count_unloads();
    closers--;
    return result;
}
