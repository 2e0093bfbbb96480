// The contenders for any type with std::barrier's interface.
#ifndef BENCH_BARRIER_HPP
#define BENCH_BARRIER_HPP

#include "harness.h"

#include <new>
#include <utility>
#include <vector>

template <typename Barrier>
struct contender {
    static inline std::vector<Barrier *> teams;

    static void setup()
    {
        for (int team = 0; team < bench_job.teams; team++)
            teams.push_back(new (bench_allocate(sizeof(Barrier))) Barrier(bench_job.parties));
    }

    static Barrier &of(const bench_worker *w) { return *teams[static_cast<unsigned>(w->team)]; }

    static void barrier(bench_worker *w)
    {
        Barrier &own = of(w);
        while (bench_next(w))
            own.arrive_and_wait();
    }

    static void split(bench_worker *w)
    {
        Barrier &own = of(w);
        while (bench_next(w)) {
            auto token = own.arrive();
            bench_work(w);
            own.wait(std::move(token)); // NOLINT(performance-move-const-arg): wait takes an rvalue
        }
    }
};

struct count_advance {
    alignas(BENCH_LINE) static inline long count;
    void operator()() const noexcept { count++; }
};

#endif
