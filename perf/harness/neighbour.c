/* Another program on the machine. `bench_neighbour BUSY_NS IDLE_NS` computes for the one time and
 * sleeps for the other, until it is killed. */
#include "board.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

enum { STEPS_PER_LOOK = 10000, SECOND_NS = 1000000000 }; /* some 10 us between looks at the clock */

int main(int argc, char **argv)
{
    BENCH_REQUIRE(argc == 3);
    int64_t busy_ns = strtoll(argv[1], NULL, 10), idle_ns = strtoll(argv[2], NULL, 10);
    struct timespec idle = {idle_ns / SECOND_NS, idle_ns % SECOND_NS};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) {
        for (int64_t end = bench_now() + busy_ns; bench_now() < end;)
            bench_compute(0, STEPS_PER_LOOK);
        if (idle_ns)
            nanosleep(&idle, NULL);
    }
}
