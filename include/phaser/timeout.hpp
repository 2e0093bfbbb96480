// std::chrono and std::stop_token in the terms of the C waits. A `wait` here is a callable that
// takes a timeout in nanoseconds and a cancellation token, as phaser_wait_for() does.
#ifndef PHASER_TIMEOUT_HPP
#define PHASER_TIMEOUT_HPP

#include <phaser/result.hpp>
#include <phaser/wait.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <stop_token>

namespace phaser::detail
{

// Holds max() and min() of any duration without overflow.
using span_of_time = std::chrono::duration<long double, std::nano>;

inline constexpr std::int64_t no_timeout = INT64_MAX;

// Rounds up and saturates. A NaN polls.
constexpr std::int64_t to_timeout(span_of_time time) noexcept
{
    if (!(time.count() > 0))
        return 0;
    if (time.count() >= static_cast<long double>(no_timeout))
        return no_timeout;
    return std::chrono::ceil<std::chrono::nanoseconds>(time).count();
}

template <class Wait>
result wait_for(Wait wait, std::int64_t timeout_ns, const std::stop_token &stop)
{
    if (!stop.stop_possible())
        return check(wait(timeout_ns, nullptr));
    phaser_cancel_t *cancel = nullptr;
    require(phaser_cancel_create(&cancel));
    const std::unique_ptr<phaser_cancel_t, int (*)(phaser_cancel_t *)> guard(cancel,
                                                                             phaser_cancel_destroy);
    const std::stop_callback forward(stop, [cancel] { phaser_cancel_request(cancel); });
    return check(wait(timeout_ns, cancel));
}

template <class Clock, class Duration>
std::int64_t time_left(std::chrono::time_point<Clock, Duration> deadline)
{
    return to_timeout(span_of_time(deadline.time_since_epoch()) -
                      span_of_time(Clock::now().time_since_epoch()));
}

// Times out only when the deadline's own clock says so, however fast or slow that runs.
template <class Wait, class Clock, class Duration>
result wait_until(Wait wait, std::chrono::time_point<Clock, Duration> deadline,
                  const std::stop_token &stop)
{
    for (;;) {
        const std::int64_t timeout_ns = time_left(deadline);
        const result outcome = wait_for(wait, timeout_ns, stop);
        if (!outcome.timed_out() || timeout_ns == 0)
            return outcome;
    }
}

} // namespace phaser::detail

#endif
