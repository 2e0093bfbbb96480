/* Whether a thread counts as sharing its CPU. The test sets the clock and the kernel's count. */
#include "bridges/mpi/sharing.h"
#include "bridges/mpi/clock.h"
#include "support/test.h"

#include <sys/resource.h>

static long switches;
static int readings;

int getrusage(__rusage_who_t who, struct rusage *usage) /* NOLINT: glibc's declaration */
{
    ck_assert_int_eq(who, RUSAGE_THREAD);
    readings++;
    *usage = (struct rusage){.ru_nivcsw = switches};
    return 0;
}

START_TEST(a_cpu_is_shared_while_its_thread_is_often_switched_out)
{
    ck_assert(!cpu_is_shared(SECOND));
    switches += 2;
    ck_assert(!cpu_is_shared(SECOND + MILLISECOND));
    switches += 200;
    ck_assert(cpu_is_shared(SECOND + 2 * MILLISECOND));
    ck_assert(cpu_is_shared(SECOND + 2 * MILLISECOND + MICROSECOND));
    ck_assert_int_eq(readings, 3);
    ck_assert(!cpu_is_shared(SECOND + 3 * MILLISECOND));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_cpu_is_shared_while_its_thread_is_often_switched_out);
}
