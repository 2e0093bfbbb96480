// A user's program that reaches the library through inlined C++ wrappers.
#include <phaser/barrier.hpp>

#include <chrono>
#include <thread>

namespace ocean
{
void solve(phaser::barrier<> &barrier, int delay_ms)
{
    for (int step = 0; step < 4; step++) {
        std::this_thread::sleep_for(std::chrono::milliseconds(delay_ms));
        barrier.arrive_and_wait(); /* computed */
    }
}
} // namespace ocean

int main() // NOLINT(bugprone-exception-escape): the test then fails
{
    phaser::barrier<> barrier(2);
    std::thread slow(ocean::solve, std::ref(barrier), 10);
    ocean::solve(barrier, 0);
    slow.join();
}
