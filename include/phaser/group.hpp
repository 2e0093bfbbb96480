// Many coroutines of one thread as one party: a tier that needs no atomic operation.
//
// Members wait in a plain array. The last to arrive awaits the phase for all, and when the executor
// resumes it, it resumes the others before it goes on. It has not arrived again by then, so none of
// them can be last, and the stack is never more than one member deep.
#ifndef PHASER_GROUP_HPP
#define PHASER_GROUP_HPP

#include <phaser/party.hpp>

#include <cstddef>
#include <exception>
#include <optional>
#include <vector>

namespace phaser
{

template <executor Executor>
requires std::copy_constructible<Executor>
class group
{
    class arrival;

public:
    // `all` is a signal-wait party, which stands for `members` coroutines.
    group(party all, std::size_t members, Executor schedule)
        : all_(std::move(all)), members_(members), schedule_(std::move(schedule)), arrived_(members)
    {
        if (members == 0)
            all_.leave();
    }

    group(const group &) = delete;
    group &operator=(const group &) = delete;

    // party::async_next() for one member. It arrives when it is awaited.
    [[nodiscard]] arrival async_next() noexcept { return arrival(*this); }

    // One member that is not waiting goes. The party leaves with the last.
    void leave()
    {
        require_absent_member();
        if (--members_ == 0)
            all_.leave();
        else if (count_ == members_ && arrived_[count_ - 1])
            arrived_[count_ - 1]->await_phase();
    }

private:
    using phase_wait = decltype(std::declval<party &>().async_next(std::declval<Executor>()));

    class [[nodiscard]] arrival
    {
    public:
        explicit arrival(group &owner) noexcept : group_(owner) {}
        arrival(arrival &&other) noexcept : group_(other.group_) {} // only before it suspends

        ~arrival()
        {
            if (place_)
                *place_ = nullptr;
        }

        bool await_ready() const noexcept { return false; }

        void await_suspend(std::coroutine_handle<> coroutine)
        {
            group_.require_absent_member();
            coroutine_ = coroutine;
            place_ = &group_.arrived_[group_.count_++];
            *place_ = this;
            if (group_.count_ == group_.members_)
                await_phase();
        }

        result await_resume()
        {
            place_ = nullptr;
            if (last_) {
                if (!group_.failure_)
                    group_.attempt([&] { group_.latest_ = phase_->await_resume(); });
                group_.release();
            }
            if (group_.failure_)
                std::rethrow_exception(group_.failure_);
            return group_.latest_;
        }

    private:
        friend group;

        // If the phaser has ended, the coroutine still goes through the executor.
        void await_phase()
        {
            last_ = true;
            group_.failure_ = nullptr;
            bool suspended = false; // and then *this may be gone
            group_.attempt([&] {
                phase_.emplace(group_.all_.async_next(group_.schedule_));
                if (phase_->await_ready())
                    return;
                phase_->await_suspend(coroutine_);
                suspended = true;
            });
            if (!suspended)
                Executor(group_.schedule_)(std::coroutine_handle<>(coroutine_));
        }

        group &group_;
        arrival **place_ = nullptr; // while it is suspended
        std::coroutine_handle<> coroutine_;
        bool last_ = false;
        std::optional<phase_wait> phase_; // in the last to arrive
    };

    void require_absent_member() const
    {
        if (count_ == members_)
            detail::throw_error(PHASER_NOT_REGISTERED);
    }

    // What the party's call throws, every member's co_await throws, so that none is left waiting.
    template <class Step>
    void attempt(Step step)
    {
#ifdef __cpp_exceptions
        try {
            step();
        } catch (...) {
            failure_ = std::current_exception();
        }
#else
        step();
#endif
    }

    // Those who arrive again take places that the loop has passed.
    void release()
    {
        const std::size_t others = std::exchange(count_, 0) - 1;
        for (std::size_t i = 0; i < others; i++)
            if (arrived_[i])
                arrived_[i]->coroutine_.resume();
    }

    party all_;
    std::size_t members_;
    Executor schedule_;
    std::vector<arrival *> arrived_;
    std::size_t count_ = 0;
    result latest_ = 0;
    std::exception_ptr failure_;
};

} // namespace phaser

#endif
