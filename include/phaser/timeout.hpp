// std::chrono and std::stop_token in the terms of the C waits. A `wait` here is a callable that
// takes a timeout in nanoseconds and a cancellation token, as phaser_wait_for() does.
#ifndef PHASER_TIMEOUT_HPP
#define PHASER_TIMEOUT_HPP

#include <phaser/result.hpp>
#include <phaser/wait.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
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

// A C token that follows a stop token. It is null if no stop is possible.
class cancellation
{
public:
    explicit cancellation(const std::stop_token &stop)
    {
        if (!stop.stop_possible())
            return;
        phaser_cancel_t *made = nullptr;
        require(phaser_cancel_create(&made));
        token_.reset(made);
        forward_.emplace(stop, request{made});
    }

    phaser_cancel_t *get() const noexcept { return token_.get(); }

private:
    struct request {
        phaser_cancel_t *token;
        void operator()() const noexcept { phaser_cancel_request(token); }
    };
    struct deleter {
        void operator()(phaser_cancel_t *token) const noexcept { phaser_cancel_destroy(token); }
    };

    std::unique_ptr<phaser_cancel_t, deleter> token_;
    std::optional<std::stop_callback<request>> forward_; // goes before the token
};

template <class Wait>
[[gnu::always_inline]] inline result wait_for(Wait wait, std::int64_t timeout_ns,
                                              const std::stop_token &stop)
{
    const cancellation cancel(stop);
    return check(wait(timeout_ns, cancel.get()));
}

template <class Clock, class Duration>
std::int64_t time_left(std::chrono::time_point<Clock, Duration> deadline)
{
    return to_timeout(span_of_time(deadline.time_since_epoch()) -
                      span_of_time(Clock::now().time_since_epoch()));
}

// Times out only when the deadline's own clock says so, however fast or slow that runs.
template <class Wait, class Clock, class Duration>
[[gnu::always_inline]] inline result wait_until(Wait wait,
                                                std::chrono::time_point<Clock, Duration> deadline,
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
