// A team of processes in one call.
#ifndef PHASER_TEAM_HPP
#define PHASER_TEAM_HPP

#include <phaser/phaser.hpp>
#include <phaser/shared.h>

#include <chrono>
#include <ctime>
#include <memory>
#include <string>
#include <vector>

namespace phaser
{

// One process's view of its team. If the team did not form, `root` and `me` are empty, and the
// calls of `me` all give `outcome`.
struct process_team {
    result outcome; // phase 0, a timeout, or the death of a peer
    phaser root;
    party me;
    std::vector<int> absent; // after a timeout, the ranks that never came
};

namespace detail
{

inline timespec monotonic_deadline(std::int64_t timeout_ns) noexcept
{
    constexpr std::int64_t second = 1'000'000'000;
    timespec deadline{};
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    const std::int64_t nanoseconds = deadline.tv_nsec + timeout_ns % second;
    deadline.tv_sec += timeout_ns / second + nanoseconds / second;
    deadline.tv_nsec = nanoseconds % second;
    return deadline;
}

} // namespace detail

// `timeout` is any std::chrono::duration.
[[nodiscard]] inline process_team open_team(const std::string &name, int rank, int size,
                                            detail::span_of_time timeout, options settings)
{
    if (size < 1 || size > PHASER_MAX_PARTIES || settings.parent)
        detail::throw_error(size > PHASER_MAX_PARTIES ? PHASER_TOO_MANY_PARTIES : PHASER_INVALID);
    const std::int64_t timeout_ns = detail::to_timeout(timeout);
    const timespec deadline = detail::monotonic_deadline(timeout_ns);
    const auto absent = std::make_unique<bool[]>(static_cast<std::size_t>(size));

    phaser root(detail::make_owner());
    const phaser_options_t native = detail::translate(settings, *root.owner_);
    phaser_t *p = nullptr;
    phaser_party_t *handle = nullptr;
    const result outcome = detail::check(phaser_open_team(
        &p, &handle, name.c_str(), rank, size,
        timeout_ns == detail::no_timeout ? nullptr : &deadline, absent.get(), &native));
    if (outcome) {
        root.owner_->handle = p;
        party me = root.adopt(handle, PHASER_SIGNAL_WAIT);
        return {outcome, std::move(root), std::move(me), {}};
    }
    process_team failed{outcome, phaser(nullptr), phaser::refused(outcome), {}};
    for (int other = 0; outcome.timed_out() && other < size; other++)
        if (absent[static_cast<std::size_t>(other)])
            failed.absent.push_back(other);
    return failed;
}

[[nodiscard]] inline process_team
open_team(const std::string &name, int rank, int size,
          detail::span_of_time timeout = std::chrono::nanoseconds::max())
{
    return open_team(name, rank, size, timeout, {});
}

// The deadline's clock is read once, at the start.
template <class Clock, class Duration>
[[nodiscard]] process_team open_team(const std::string &name, int rank, int size,
                                     std::chrono::time_point<Clock, Duration> deadline,
                                     options settings = {})
{
    return open_team(name, rank, size, std::chrono::nanoseconds(detail::time_left(deadline)),
                     std::move(settings));
}

} // namespace phaser

#endif
