/* The main program of fortran.f90. */
#include "harness.h"

void fortran_setup(int parties);
void fortran_barrier(struct bench_worker *worker);

static void setup(void)
{
    fortran_setup(bench_job.parties);
}

int main(void)
{
    static const struct bench_routine routines[] = {
        {"fortran", "barrier", setup, fortran_barrier},
        {0},
    };
    return bench_main(routines);
}
