// A thousand coupled oscillators, each a coroutine and a party, on one thread for each core.
//
// At every step an oscillator needs the mean of all their directions. It contributes its own, and
// suspends until the phase has summed them. The run ends when they have fallen into step.
#include "pool.hpp"

#include <phaser.hpp>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

namespace
{

constexpr int OSCILLATORS = 1000;
constexpr int MOST_STEPS = 1000;
constexpr double TIME_STEP = 0.1;
constexpr double COUPLING = 4;
constexpr double IN_STEP = 0.95; // the length of the mean direction; 1 is unison

using direction = std::complex<double>;

// Kuramoto's model: each turns at its own rate, and is pulled towards the mean.
task oscillate(phaser::party me, [[maybe_unused]] phaser::party alive, worker &home, double angle,
               double rate)
{
    const auto go_home = [&home](std::coroutine_handle<> coroutine) { home.post(coroutine); };
    for (;;) {
        direction sum = std::polar(1.0, angle);
        me.contribute(sum, std::plus{});
        const phaser::result step = co_await me.async_wait(go_home);
        if (!step)
            co_return;
        const direction mean = sum / double{OSCILLATORS};
        angle += TIME_STEP * (rate + COUPLING * std::abs(mean) * std::sin(std::arg(mean) - angle));
    }
}

bool simulate()
{
    double order = 0;
    phaser::phaser steps(0, [&](int step, int parties) {
        order = std::abs(steps.reduction<direction>().front()) / parties;
        return order > IN_STEP || step == MOST_STEPS;
    });
    phaser::phaser running(1); // each coroutine holds a party of this until it ends

    // All join before any starts, or the first would complete a step alone.
    std::vector<phaser::party> parties(OSCILLATORS);
    std::ranges::generate(parties, [&] { return steps.join(); });
    std::vector<worker> workers(std::max(1U, std::thread::hardware_concurrency()));
    for (std::size_t i = 0; i < parties.size(); i++) {
        const auto seed = static_cast<double>(i);
        worker &home = workers[i % workers.size()];
        home.post(
            oscillate(std::move(parties[i]), running.join(), home, seed * seed, std::sin(seed))
                .handle);
    }

    running.arrive_and_await();
    std::printf("%d oscillators on %zu threads reached order %.3f at step %d\n", OSCILLATORS,
                workers.size(), order, steps.termination().phase);
    return order > IN_STEP;
}

} // namespace

int main()
{
    try {
        return simulate() ? 0 : 1;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "coroutines: %s\n", error.what());
        return 1;
    }
}
