// A party with an identity, which leaves when it goes out of scope. Each member is the C call of
// the same name. It keeps its phaser alive, so either may go first.
#ifndef PHASER_PARTY_HPP
#define PHASER_PARTY_HPP

#include <phaser/awaitable.hpp>
#include <phaser/owner.hpp>
#include <phaser/party.h>
#include <phaser/reduce.hpp>
#include <phaser/result.hpp>
#include <phaser/timeout.hpp>

#include <string>
#include <utility>

namespace phaser
{

class party
{
    // `Call` is phaser_wait_for() or phaser_signal_for().
    template <auto Call>
    auto timed() const noexcept
    {
        return [ handle = handle_, code = code_if_empty_ ](
            std::int64_t timeout_ns, phaser_cancel_t * cancel) __attribute__((always_inline))
        {
            return handle ? Call(handle, timeout_ns, cancel) : code;
        };
    }

public:
    party() = default;
    party(party &&other) noexcept { swap(other); }
    party &operator=(party &&other) noexcept
    {
        party(std::move(other)).swap(*this);
        return *this;
    }

    // Leaves, except that in a child of fork() an unused party of a shared phaser stays the
    // parent's. If leaving completes a phase and on_advance throws, the exception stops here. It
    // has ended the phaser, with PHASER_REASON_EXCEPTION.
    [[gnu::always_inline]] ~party()
    {
        if (!handle_)
            return;
#ifdef __cpp_exceptions
        try {
            phaser_party_destroy(handle_);
        } catch (...) {
        }
#else
        phaser_party_destroy(handle_);
#endif
    }

    void swap(party &other) noexcept
    {
        std::swap(handle_, other.handle_);
        std::swap(owner_, other.owner_);
        std::swap(mode_, other.mode_);
        std::swap(code_if_empty_, other.code_if_empty_);
    }

    // Does nothing if the party is empty, as it is afterwards.
    [[gnu::always_inline]] void leave()
    {
        std::shared_ptr<detail::owner> keep_alive = std::move(owner_);
        phaser_party_t *handle = std::exchange(handle_, nullptr);
        const int code = handle ? phaser_leave(handle) : 0;
        if (code < 0) { // a child of fork() could not take the party over
            handle_ = handle;
            owner_ = std::move(keep_alive);
            detail::throw_error(code);
        }
    }

    explicit operator bool() const noexcept
    {
        return handle_ != nullptr;
    }
    phaser_party_t *native_handle() const noexcept
    {
        return handle_;
    }
    result phase() const
    {
        return check(phaser_party_phase(handle_));
    }
    void set_name(const std::string &name)
    {
        check(phaser_party_set_name(handle_, name.c_str()));
    }

    [[gnu::always_inline]] result signal()
    {
        return check(phaser_signal(handle_));
    }
    [[gnu::always_inline]] result next()
    {
        return check(phaser_next(handle_));
    }
    [[gnu::always_inline]] result wait()
    {
        return check(phaser_wait(handle_));
    }

    [[gnu::always_inline]] result abstain()
    {
        return check(phaser_abstain(handle_));
    }
    int contributors() const
    {
        return handle_ ? phaser_contributors(handle_) : 0;
    }

    // These limit the time for which max_lead holds a signal back. One that gives up was not made.
    [[nodiscard, gnu::always_inline]] result signal(const std::stop_token &stop)
    {
        return signal_for(std::chrono::nanoseconds::max(), stop);
    }

    template <class Rep, class Period>
    [[nodiscard, gnu::always_inline]] result signal_for(std::chrono::duration<Rep, Period> timeout,
                                                        const std::stop_token &stop = {})
    {
        return detail::wait_for(timed<phaser_signal_for>(), detail::to_timeout(timeout), stop);
    }

    template <class Clock, class Duration>
    [[nodiscard, gnu::always_inline]] result
    signal_until(std::chrono::time_point<Clock, Duration> deadline,
                 const std::stop_token &stop = {})
    {
        return handle_ ? detail::wait_until(timed<phaser_signal_for>(), deadline, stop) : signal();
    }

    [[nodiscard, gnu::always_inline]] result wait(const std::stop_token &stop)
    {
        return wait_for(std::chrono::nanoseconds::max(), stop);
    }

    template <class Rep, class Period>
    [[nodiscard, gnu::always_inline]] result wait_for(std::chrono::duration<Rep, Period> timeout,
                                                      const std::stop_token &stop = {})
    {
        return detail::wait_for(timed<phaser_wait_for>(), detail::to_timeout(timeout), stop);
    }

    template <class Clock, class Duration>
    [[nodiscard, gnu::always_inline]] result
    wait_until(std::chrono::time_point<Clock, Duration> deadline, const std::stop_token &stop = {})
    {
        return handle_ ? detail::wait_until(timed<phaser_wait_for>(), deadline, stop) : wait();
    }

    // `in` and `out` are both single values, or contiguous ranges of one length.
    template <class In, detail::destination Out, class Op>
    [[gnu::always_inline]] result allreduce(const In &in, Out &&out, const Op &op)
    {
        return reduce<true>(in, out, op);
    }

    template <detail::destination Data, class Op>
    [[gnu::always_inline]] result allreduce(Data &&data, const Op &op)
    {
        return allreduce(data, data, op);
    }

    // The party's next wait stores the result, so `out` must last until then.
    template <class In, detail::destination Out, class Op>
    [[gnu::always_inline]] result contribute(const In &in, Out &&out, const Op &op)
    {
        return reduce<false>(in, out, op);
    }

    template <detail::destination Data, class Op>
    [[gnu::always_inline]] result contribute(Data &&data, const Op &op)
    {
        return contribute(data, data, op);
    }

    // next() for co_await. It signals at once.
    template <executor Executor>
    [[nodiscard, gnu::always_inline]] auto async_next(Executor schedule)
    {
        if (handle_ && mode_ != PHASER_SIGNAL_WAIT)
            detail::throw_error(PHASER_INVALID);
        const result signalled = signal();
        return detail::awaitable(tree(), signalled, std::move(schedule), finish_wait{handle_});
    }

    // wait() for co_await.
    template <executor Executor>
    [[nodiscard, gnu::always_inline]] auto async_wait(Executor schedule)
    {
        const result awaited = phase();
        const result polled = check(phaser_wait_for(handle_, 0, nullptr)); // misuse must not hang
        return detail::awaitable(tree(), awaited, std::move(schedule),
                                 finish_wait{handle_, polled});
    }

private:
    friend class phaser;

    // Ends a co_await. It has the handle, so the party may move while the coroutine is suspended.
    struct finish_wait {
        phaser_party_t *handle;
        result polled = PHASER_TIMED_OUT;

        [[gnu::always_inline]] int operator()(int notified) const
        {
            if (!handle)
                return notified;
            return polled.timed_out() ? phaser_wait(handle) : polled.phase();
        }
    };

    template <bool Wait, class In, class Out, class Op>
    [[gnu::always_inline]] result reduce(const In &in, Out &out, const Op &op)
    {
        return check(detail::reduce<Wait>(mode_ == PHASER_SIGNAL_WAIT ? handle_ : nullptr, owner_,
                                          detail::elements(in), detail::elements(out), op));
    }

    party(phaser_party_t *handle, std::shared_ptr<detail::owner> owner, phaser_mode_t mode) noexcept
        : handle_(handle), owner_(std::move(owner)), mode_(mode)
    {
    }
    explicit party(result refusal) noexcept : code_if_empty_(refusal.phase()) {}

    phaser_t *tree() const noexcept
    {
        return owner_ ? owner_->handle : nullptr;
    }

    result check(int code) const
    {
        if (code >= 0) [[likely]]
            return code;
        return detail::check(handle_ ? code : code_if_empty_);
    }

    phaser_party_t *handle_ = nullptr;
    std::shared_ptr<detail::owner> owner_;
    phaser_mode_t mode_ = PHASER_SIGNAL_WAIT;
    int code_if_empty_ = PHASER_INVALID; // misuse, or why joining failed
};

} // namespace phaser

#endif
