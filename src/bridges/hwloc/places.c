#include "places.h"

#include <stdlib.h>

/* Weak, because linking a runtime would load one, and bind threads, in every program. */
__attribute__((weak)) int omp_get_proc_bind(void);
__attribute__((weak)) int omp_get_num_places(void);
__attribute__((weak)) int omp_get_place_num_procs(int place);
__attribute__((weak)) void omp_get_place_proc_ids(int place, int *ids);
__attribute__((weak)) void llvm_fork(void) __asm__("__kmpc_fork_call");

/* omp_proc_bind_t, whose values the standard fixes. libgomp treats `true` as `close`. */
enum { BIND_FALSE, BIND_TRUE, BIND_PRIMARY, BIND_CLOSE, BIND_SPREAD };

bool places_are_in_use(void)
{
    return omp_get_num_places && omp_get_proc_bind() != BIND_FALSE && omp_get_num_places() > 0;
}

/* A thread's place, and how far through that place's CPUs it comes, as a fraction. */
struct binding {
    int place;
    int numerator;
    int denominator;
};

/* LLVM's and Intel's runtimes spread a remainder evenly. */
static struct binding even_binding(long long thread, long long threads, long long places)
{
    if (threads <= places)
        return (struct binding){(int)(thread * (places + 1) / threads), 0, 1};
    return (struct binding){(int)(thread * places / threads), (int)(thread * places % threads),
                            (int)threads};
}

/* libgomp gives a remainder, of places or of threads, to the first of the other kind. */
static struct binding gnu_binding(int thread, int threads, int places)
{
    if (threads <= places) {
        int rest = places % threads;
        return (struct binding){thread * (places / threads) + (thread < rest ? thread : rest), 0,
                                1};
    }
    int share = threads / places;
    bool is_left_over = thread >= share * places;
    int place = is_left_over ? thread - share * places : thread / share;
    return (struct binding){place, is_left_over ? share : thread % share,
                            share + (place < threads % places)};
}

/* A team uses this many places, from the first. */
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
    int places = places_spanned(threads);
    int *cpus = calloc((size_t)threads, sizeof *cpus);
    for (int thread = 0; cpus && thread < threads; thread++) {
        struct binding binding = llvm_fork ? even_binding(thread, threads, places)
                                           : gnu_binding(thread, threads, places);
        int count = omp_get_place_num_procs(binding.place);
        int *ids = calloc((size_t)count, sizeof *ids);
        if (!ids) {
            free(cpus);
            return NULL;
        }
        omp_get_place_proc_ids(binding.place, ids);
        cpus[thread] = ids[(long long)binding.numerator * count / binding.denominator];
        free(ids);
    }
    return cpus;
}
