// The error policy. What a correct program can meet (termination, a timeout, a cancellation) is a
// result. Every other code of the C library is thrown.
#ifndef PHASER_RESULT_HPP
#define PHASER_RESULT_HPP

#include <phaser/result.h>

#include <cerrno>
#include <exception>
#include <string>
#include <system_error>

namespace phaser
{

// A phase, or the reason why there is none.
class result
{
public:
    constexpr result(int code) noexcept : code_(code) {}

    constexpr explicit operator bool() const noexcept { return code_ >= 0; }
    // The phase, or the negative code, as the C call returned it.
    constexpr int phase() const noexcept { return code_; }
    constexpr bool timed_out() const noexcept { return code_ == PHASER_TIMED_OUT; }
    constexpr bool cancelled() const noexcept { return code_ == PHASER_CANCELLED; }
    constexpr bool terminated() const noexcept
    {
        return code_ == PHASER_TERMINATED || code_ == PHASER_PEER_DIED;
    }

    friend constexpr bool operator==(result, result) = default;

private:
    int code_;
};

// The category of the std::system_error that is thrown. Its values are the C codes.
[[gnu::visibility("default")]] inline const std::error_category &category() noexcept
{
    static const struct : std::error_category {
        const char *name() const noexcept override { return "phaser"; }
        std::string message(int code) const override { return phaser_strerror(code); }
    } instance;
    return instance;
}

namespace detail
{

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error([[maybe_unused]] int code)
{
#ifdef __cpp_exceptions
    if (code == PHASER_SYSTEM_ERROR)
        throw std::system_error(errno, std::system_category(), "phaser");
    throw std::system_error(code, category());
#else
    std::terminate();
#endif
}

// For calls that have no ordinary way to fail.
inline int require(int code)
{
    if (code < 0) [[unlikely]]
        throw_error(code);
    return code;
}

inline result check(int code)
{
    result outcome = code;
    if (!outcome) [[unlikely]] {
        if (!outcome.terminated() && !outcome.timed_out() && !outcome.cancelled())
            throw_error(code);
    }
    return outcome;
}

} // namespace detail
} // namespace phaser

#endif
