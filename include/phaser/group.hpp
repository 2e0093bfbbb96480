// Many coroutines of one thread as one party: a tier that needs no atomic operation.
//
// Members wait in a plain array. The last to arrive is the leader: it awaits the phase for all, and
// when the executor resumes it, it resumes the others before it goes on. It has not arrived again
// by then, so none of them can be last, and the stack is never more than one member deep.
#ifndef PHASER_GROUP_HPP
#define PHASER_GROUP_HPP

#include <phaser/party.hpp>
#include <phaser/wrap.h>

#include <algorithm>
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
        : all_(std::move(all)), members_(members), schedule_(std::move(schedule)),
          arrived_(members), resuming_(members)
    {
        phaser_diagnosis_t asked{};
        phaser_diagnosis(&asked);
        diagnosed_ = asked.is_on;
        if (members == 0)
            all_.leave();
    }

    // Members that are still waiting are never resumed, and may be destroyed later.
    ~group()
    {
        for (std::size_t i = 0; i < count_; i++) {
            arrived_[i]->waiting_ = false;
            arrived_[i]->phase_.reset();
        }
    }

    group(const group &) = delete;
    group &operator=(const group &) = delete;

    // party::async_next() for one member. It arrives when it is awaited.
    [[nodiscard, gnu::always_inline]] arrival async_next() noexcept { return arrive(false); }

    // The same in a phase in which other parties reduce. The party abstains if all its members do.
    [[nodiscard, gnu::always_inline]] arrival async_abstain() noexcept { return arrive(true); }

    // One member that is not waiting goes. The party leaves with the last.
    [[gnu::always_inline]] void leave()
    {
        require_absent_member();
        if (--members_ == 0)
            all_.leave();
        else
            lead_if_all_arrived();
    }

private:
    using phase_wait = decltype(std::declval<party &>().async_next(std::declval<Executor>()));

    class [[nodiscard]] arrival
    {
    public:
        arrival(group &owner, bool abstains, const void *site) noexcept
            : group_(owner), site_(site), abstains_(abstains)
        {
        }
        // Only before it suspends.
        arrival(arrival &&other) noexcept : arrival(other.group_, other.abstains_, other.site_) {}

        ~arrival()
        {
            if (waiting_)
                group_.remove(*this);
        }

        bool await_ready() const noexcept { return false; }

        void await_suspend(std::coroutine_handle<> coroutine)
        {
            group_.require_absent_member();
            coroutine_ = coroutine;
            waiting_ = true;
            index_ = group_.count_++;
            group_.arrived_[index_] = this;
            group_.lead_if_all_arrived();
        }

        result await_resume()
        {
            waiting_ = false;
            if (group_.leader_ == this) {
                if (!group_.failure_)
                    group_.attempt([&] {
                        set_call_site();
                        group_.latest_ = phase_->await_resume();
                    });
                group_.resume_others();
            }
            if (group_.failure_)
                std::rethrow_exception(group_.failure_);
            return group_.latest_;
        }

    private:
        friend group;

        // The party's calls are the leader's, as far as reports go.
        void set_call_site() const noexcept
        {
            if (site_)
                phaser_set_call_site(site_);
        }

        group &group_;
        const void *site_; // where the program asked for it, if diagnosis is on
        bool abstains_;
        bool waiting_ = false;
        std::size_t index_ = 0; // in arrived_ or resuming_, while it is waiting
        std::coroutine_handle<> coroutine_;
        std::optional<phase_wait> phase_; // the leader's
    };

    [[gnu::cold, gnu::noinline]] static const void *call_site() noexcept
    {
        __asm__ volatile(""); // or two calls could become one
        return __builtin_return_address(0);
    }

    [[gnu::always_inline]] arrival arrive(bool abstains) noexcept
    {
        return arrival(*this, abstains, diagnosed_ ? call_site() : nullptr);
    }

    void lead_if_all_arrived()
    {
        if (count_ == members_ && !leader_)
            lead(*arrived_[count_ - 1]);
    }

    // If the phaser has ended, the coroutine still goes through the executor.
    void lead(arrival &leader)
    {
        leader_ = &leader;
        failure_ = nullptr;
        bool suspended = false; // and then the leader and *this may be gone
        attempt([&] {
            if (!std::exchange(signalled_, true)) {
                leader.set_call_site();
                if (all_abstain())
                    all_.abstain(); // which absorbs the signal below
            }
            leader.phase_.emplace(all_.async_next(schedule_));
            if (leader.phase_->await_ready())
                return;
            leader.phase_->await_suspend(leader.coroutine_);
            suspended = true;
        });
        if (!suspended)
            Executor(this->schedule_)(std::coroutine_handle<>(leader.coroutine_));
    }

    bool all_abstain() const noexcept
    {
        return std::all_of(arrived_.data(), arrived_.data() + count_,
                           [](const arrival *member) { return member->abstains_; });
    }

    // A member that is destroyed while it waits counts as one that has not arrived.
    void remove(arrival &member) noexcept
    {
        if (leader_ == &member)
            leader_ = nullptr;
        if (member.index_ < count_ && arrived_[member.index_] == &member) {
            arrived_[member.index_] = arrived_[--count_];
            arrived_[count_]->index_ = member.index_;
        } else {
            resuming_[member.index_] = nullptr;
        }
    }

    void require_absent_member() const
    {
        if (count_ == members_)
            detail::throw_error(PHASER_NOT_REGISTERED);
    }

    // What `step` throws, the co_await of each member that is still to be resumed throws, so that
    // none is left waiting.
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

    void resume_others()
    {
        arrived_.swap(resuming_);
        resuming_[std::exchange(leader_, nullptr)->index_] = nullptr;
        signalled_ = false;
        const std::size_t count = std::exchange(count_, 0);
        for (std::size_t i = 0; i < count; i++)
            if (resuming_[i])
                attempt([&] { resuming_[i]->coroutine_.resume(); });
    }

    party all_;
    std::size_t members_;
    Executor schedule_;
    std::vector<arrival *> arrived_;  // the first count_ of them
    std::vector<arrival *> resuming_; // those of the phase that has just completed
    std::size_t count_ = 0;
    arrival *leader_ = nullptr;
    bool signalled_ = false; // whether the party has, perhaps under a leader that is gone
    bool diagnosed_ = false;
    result latest_ = 0;
    std::exception_ptr failure_;
};

} // namespace phaser

#endif
