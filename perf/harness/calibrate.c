/* Prints how many steps of the compute loop take one nanosecond, at best. */
#include "board.h"

#include <stdio.h>

enum { STEPS = 100000, TRIES = 300 };

int main(void)
{
    int64_t best_ns = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t start = bench_now();
        bench_compute(0, STEPS);
        int64_t ns = bench_now() - start;
        best_ns = ns < best_ns ? ns : best_ns;
    }
    printf("%f\n", STEPS / (double)best_ns);
    return 0;
}
