// Like <barrier>, the header serves programs that are built without exceptions.
#include <phaser.hpp>

int main() // NOLINT(bugprone-exception-escape): there are none
{
    int completions = 0;
    phaser::barrier sync(1, [&]() noexcept { completions++; });
    sync.arrive_and_wait();
    phaser::phaser p;
    const bool advanced = p.join().next() == 1;
    return completions == 1 && advanced && p.is_terminated() ? 0 : 1;
}
