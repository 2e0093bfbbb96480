#include <phaser.hpp>

int main() // NOLINT(bugprone-exception-escape): an exception fails the test
{
    int phases = 0;
    phaser::barrier barrier(1, [&]() noexcept { phases++; });
    barrier.arrive_and_wait();
    return phases == 1 ? 0 : 1;
}
