#include "places.h"

#include <stdlib.h>

/* Weak, because linking a runtime would load one, and bind threads, in every program. */
__attribute__((weak)) int omp_get_proc_bind(void);
__attribute__((weak)) int omp_get_num_places(void);
__attribute__((weak)) int omp_get_place_num_procs(int place);
__attribute__((weak)) void omp_get_place_proc_ids(int place, int *ids);

/* omp_proc_bind_t, whose values the standard fixes. libgomp treats `true` as `close`. */
enum { BIND_FALSE, BIND_TRUE, BIND_PRIMARY, BIND_CLOSE, BIND_SPREAD };

bool places_are_in_use(void)
{
    return omp_get_num_places && omp_get_proc_bind() != BIND_FALSE && omp_get_num_places() > 0;
}

/* A team is spread evenly over this many places, from the first. */
static int places_spanned(int threads)
{
    int policy = omp_get_proc_bind();
    int places = omp_get_num_places();
    if (policy == BIND_PRIMARY)
        return 1;
    return policy == BIND_SPREAD || threads > places ? places : threads;
}

int *places_cpus(int threads)
{
    long long places = places_spanned(threads);
    int *cpus = calloc((size_t)threads, sizeof *cpus);
    for (int thread = 0; cpus && thread < threads; thread++) {
        int place = (int)(thread * places / threads);
        int count = omp_get_place_num_procs(place);
        int *ids = calloc((size_t)count, sizeof *ids);
        if (!ids) {
            free(cpus);
            return NULL;
        }
        omp_get_place_proc_ids(place, ids);
        /* The remainder spreads those who share a place over its CPUs. */
        cpus[thread] = ids[thread * places % threads * count / threads];
        free(ids);
    }
    return cpus;
}
