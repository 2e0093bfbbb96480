/* Loading and unloading the library under threads that began before it and outlive it. This
 * program is not linked with the library. */
#include "support/test.h"

#include <phaser.h>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TEAM = 4, LOADS = 20, PHASES = 10 };

static void *library;
static pthread_barrier_t step;
static phaser_t *phaser;
static _Atomic int wrong;

#define CALL(name) (__extension__(__typeof__(name) *) dlsym(library, #name))

static void ignore(int result, void *context)
{
    (void)result, (void)context;
}

static void load(void)
{
    library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(library, "%s", dlerror());
    ck_assert_int_eq(CALL(phaser_create)(&phaser, TEAM, NULL), 0);
}

static void unload(void)
{
    ck_assert_int_eq(CALL(phaser_destroy)(phaser), 0);
    ck_assert_int_eq(dlclose(library), 0);
}

/* Describing a phaser that has notices also makes the thread known to liburcu. */
static void use(void)
{
    char text[256];
    for (int phase = 0; phase < PHASES; phase++) {
        wrong += CALL(phaser_notify)(phaser, phase, ignore, NULL, NULL) != 0;
        wrong += CALL(phaser_describe)(phaser, text, sizeof text) <= 0;
        wrong += CALL(phaser_arrive_and_await)(phaser) != phase + 1;
    }
}

static void live_through_loads(int index, void *context)
{
    (void)context;
    for (int i = 0; i < LOADS; i++) {
        if (index == 0)
            load();
        pthread_barrier_wait(&step);
        use();
        pthread_barrier_wait(&step);
        if (index == 0)
            unload();
    }
    pthread_barrier_wait(&step); /* the threads exit after the last dlclose() */
}

START_TEST(threads_and_forks_outlive_the_library)
{
    ck_assert_ptr_null(dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD));
    pthread_barrier_init(&step, NULL, TEAM);
    run_team(TEAM, live_through_loads, NULL);
    pthread_barrier_destroy(&step);
    ck_assert_int_eq(wrong, 0);

    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, threads_and_forks_outlive_the_library);
}
