// C++20's std::barrier.
#include "barrier.hpp"

#include <barrier>

int main()
{
    using plain = contender<std::barrier<>>;
    using counting = contender<std::barrier<count_advance>>;
    static const bench_routine routines[] = {
        {"std::barrier", "split", plain::setup, plain::split},
        {"std::barrier", "callback", counting::setup, counting::barrier},
        {"std::barrier", "barrier", plain::setup, plain::barrier},
        {},
    };
    return bench_main(routines);
}
