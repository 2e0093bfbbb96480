// co_await of a phase: one notice, whose callback hands the coroutine to the user's executor.
//
// An executor may resume the coroutine on the spot. The stack does not grow with the phases or the
// coroutines, because the library never runs one callback inside another.
#ifndef PHASER_AWAITABLE_HPP
#define PHASER_AWAITABLE_HPP

#include <phaser/notify.h>
#include <phaser/owner.hpp>
#include <phaser/result.hpp>

#include <concepts>
#include <coroutine>
#include <memory>
#include <utility>

namespace phaser
{

// Arranges for a coroutine to be resumed, now or later, on any thread. It must not throw, and must
// not wait for another thread to run the coroutine.
template <class Executor>
concept executor =
    std::move_constructible<Executor> && std::invocable<Executor &, std::coroutine_handle<>>;

namespace detail
{

// `Finish` runs in the resumed coroutine, and turns the notice's result into the caller's.
template <class Executor, class Finish>
class [[nodiscard]] awaitable
{
public:
    // `keep_alive`, if any, owns `p` until the notice is in place.
    awaitable(phaser_t *p, result phase, Executor schedule, Finish finish,
              std::shared_ptr<owner> keep_alive = nullptr)
        : phaser_(p), code_(phase.phase()), schedule_(std::move(schedule)),
          finish_(std::move(finish)), keep_alive_(std::move(keep_alive))
    {
    }

    // Some coroutine types move what they await. They do so before it suspends.
    awaitable(awaitable &&) noexcept(std::is_nothrow_move_constructible_v<Executor>) = default;

    // Also runs when a suspended coroutine is destroyed. Afterwards the executor is not called.
    ~awaitable() { withdraw(); }

    bool await_ready() const noexcept { return code_ < 0; }

    void await_suspend(std::coroutine_handle<> coroutine)
    {
        coroutine_ = coroutine;
        const std::shared_ptr<owner> keep_alive = std::move(keep_alive_);
        // Once the notice is in place, the coroutine may run, and *this may be gone.
        require(phaser_notify(phaser_, code_, fire, this, &notice_));
    }

    [[gnu::always_inline]] result await_resume()
    {
        withdraw();
        return check(finish_(code_));
    }

private:
    static void fire(int code, void *context) noexcept
    {
        auto &self = *static_cast<awaitable *>(context);
        self.code_ = code;
        Executor schedule = std::move(self.schedule_); // resuming destroys `self`
        schedule(std::coroutine_handle<>(self.coroutine_));
    }

    void withdraw() noexcept
    {
        if (notice_)
            phaser_notice_withdraw(std::exchange(notice_, nullptr));
    }

    phaser_t *phaser_;
    int code_; // the phase to wait for, and then the notice's result
    Executor schedule_;
    Finish finish_;
    std::shared_ptr<owner> keep_alive_;
    std::coroutine_handle<> coroutine_;
    phaser_notice_t *notice_ = nullptr;
};

} // namespace detail
} // namespace phaser

#endif
