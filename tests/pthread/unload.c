/* The drop-in as a plug-in's dependency: loaded late, and closed while its users live on. */
#include "support/test.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int (*init)(pthread_barrier_t *, const pthread_barrierattr_t *, unsigned);
static int (*meet)(pthread_barrier_t *);
static _Atomic int result, closed;

static void *load(void)
{
    void *library = dlopen(DROPIN, RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
    void *addresses[] = {dlsym(library, "pthread_barrier_init"),
                         dlsym(library, "pthread_barrier_wait")};
    memcpy(&init, &addresses[0], sizeof init);
    memcpy(&meet, &addresses[1], sizeof meet);
    return library;
}

static void *wait_and_outlive(void *unused)
{
    pthread_barrier_t barrier;
    init(&barrier, NULL, 1);
    result = meet(&barrier);
    WAIT_UNTIL(closed);
    return unused;
}

START_TEST(a_thread_may_exit_and_the_process_may_fork_after_dlclose)
{
    void *library = load();
    pthread_t user = start_thread(wait_and_outlive, NULL);
    WAIT_UNTIL(result != 0);
    ck_assert_int_eq(result, PTHREAD_BARRIER_SERIAL_THREAD);
    ck_assert_int_eq(dlclose(library), 0);
    closed = 1;
    join_thread(user);

    pid_t child = fork();
    if (child == 0)
        _exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
}

static int read_tls_size(struct dl_phdr_info *object, size_t size, void *bytes)
{
    (void)size;
    for (int i = 0; strcmp(object->dlpi_name, DROPIN) == 0 && i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)bytes = object->dlpi_phdr[i].p_memsz;
    return 0;
}

/* They come out of every thread's stack, and after dlopen out of a small reserve. */
START_TEST(its_thread_locals_take_a_few_words)
{
    size_t bytes = SIZE_MAX;
    load();
    dl_iterate_phdr(read_tls_size, &bytes);
    ck_assert_uint_le(bytes, 8 * sizeof(void *)); /* with those of its copy of the library */
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_thread_may_exit_and_the_process_may_fork_after_dlclose);
    tcase_add_test(tests, its_thread_locals_take_a_few_words);
}
