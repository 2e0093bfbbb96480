/* A program without OpenMP of its own, which loads the plug-ins that its arguments name. */
#include "plugin.h"
#include "scenario.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *handles[2];
static const struct plugin *plugins[2];

static void load(int index, int mode)
{
    if (!arguments[index])
        return;
    handles[index] = dlopen(arguments[index], mode);
    REQUIRE(handles[index] && (plugins[index] = dlsym(handles[index], "plugin")));
}

static void load_idle(void)
{
    REQUIRE(setenv("PLUGIN_IS_IDLE", "1", 1) == 0);
    load(0, RTLD_NOW);
}

static void take_turns(void)
{
    for (int round = 0; round < ROUNDS; round++)
        for (int index = 0; index < 2 && plugins[index]; index++)
            printf("%d\n", plugins[index]->step());
}

static void no_openmp(void)
{
    cpu_set_t cpus;
    REQUIRE(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    printf("%d CPUs, %d threads\n", CPU_COUNT(&cpus), thread_count());
    REQUIRE(!dlerror() && !dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD));
}

static void in_turn(void)
{
    load(0, RTLD_LAZY);
    load(1, RTLD_LAZY);
    take_turns();
}

/* The first plug-in is bound to its own copy before a global one appears. */
static void last_global(void)
{
    load_idle();
    load(1, RTLD_NOW | RTLD_GLOBAL);
    take_turns();
}

static void step_second(int *done)
{
    *done = plugins[1]->step();
}

static void nested(void)
{
    in_turn();
    printf("%d\n", plugins[0]->call(step_second));
}

/* Plug-ins on different copies take turns at one address. libgomp itself cannot be unloaded. */
static void reload(void)
{
    REQUIRE(dlopen("libgomp.so.1", RTLD_NOW) && dlopen("libcopy.so.1", RTLD_NOW));
    for (int round = 0; round < 4; round++) {
        load(round % 2, RTLD_NOW);
        printf("%d\n", plugins[round % 2]->step());
        REQUIRE(dlclose(handles[round % 2]) == 0);
    }
}

static void pending_error(void)
{
    load_idle();
    REQUIRE(!dlopen("no such library", RTLD_NOW));
    printf("%d\n", plugins[0]->step());
    REQUIRE(dlerror());
}

/* Only the drop-in can survive this, as libgomp's workers may be running as it is unloaded. */
static void unload(void)
{
    load(0, RTLD_NOW);
    REQUIRE(dlclose(handles[0]) == 0 && !dlerror());
    REQUIRE(dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD));
}

static atomic_bool has_forked;

static void *step_until_forked(void *unused)
{
    while (!has_forked)
        plugins[0]->step();
    return unused;
}

static void step_before_fork(void)
{
    plugins[0]->step();
}

static void fork_beside_regions(void)
{
    enum { CHILDREN = 500, PATIENCE_S = 60 };
    load_idle();
    REQUIRE(pthread_atfork(step_before_fork, NULL, NULL) == 0);
    printf("%d\n", plugins[0]->step());
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, step_until_forked, NULL) == 0);
    for (int i = 0; i < CHILDREN; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(PATIENCE_S);
            _exit(plugins[0]->step() == 0);
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    has_forked = true;
    REQUIRE(pthread_join(thread, NULL) == 0);
}

static void last_deep(void)
{
    load(0, RTLD_NOW);
    load(1, RTLD_NOW | RTLD_DEEPBIND);
    take_turns();
}

static void first_deep(void)
{
    load(0, RTLD_NOW | RTLD_DEEPBIND);
    load(1, RTLD_NOW);
    take_turns();
}

static void deep_task(void)
{
    last_deep();
    printf("%d\n", plugins[0]->call(plugins[1]->spawn));
}

const struct scenario scenarios[] = {{"no_openmp", no_openmp},
                                     {"in_turn", in_turn},
                                     {"last_global", last_global},
                                     {"nested", nested},
                                     {"reload", reload},
                                     {"last_deep", last_deep},
                                     {"first_deep", first_deep},
                                     {"deep_task", deep_task},
                                     {"pending_error", pending_error},
                                     {"unload", unload},
                                     {"fork_beside_regions", fork_beside_regions},
                                     {0}};
