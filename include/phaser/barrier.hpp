// std::barrier's interface on a phaser.
//
// A count that one phaser cannot hold is spread over children of a root. An arrival goes to the
// first child with room: a full child stays full until the phase completes, which needs this
// arrival, so one pass finds a place. No member is touched after the call that counts the last of
// an arrival, because a peer may then destroy the barrier.
#ifndef PHASER_BARRIER_HPP
#define PHASER_BARRIER_HPP

#include <phaser/owner.hpp>
#include <phaser/result.hpp>
#include <phaser/wait.h>
#include <phaser/wrap.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace phaser
{
namespace detail
{

struct no_completion {
    void operator()() const noexcept {}
};

// The phasers behind one barrier. Its calls return the codes of the C calls.
class alignas(cache_line) barrier_phasers
{
public:
    barrier_phasers(std::ptrdiff_t expected, const phaser_options_t &options)
    {
        const bool fits = expected <= PHASER_MAX_PARTIES;
        root_ = create(fits ? expected : 0, options);
        phaser_options_t child{};
        child.parent = root_.get();
        for (; !fits && expected > 0; expected -= PHASER_MAX_PARTIES)
            children_.push_back(create(expected, child));
    }

    [[gnu::always_inline]] int await(int phase) const { return phaser_await(root_.get(), phase); }

    // `arrival` is a C call that counts one party.
    [[gnu::always_inline]] int arrive_one(int (*arrival)(phaser_t *)) const
    {
        return children_.empty() ? arrival(root_.get()) : spread_one(arrival);
    }

    [[gnu::always_inline]] int arrive_many(std::ptrdiff_t count) const
    {
        if (count < 1)
            return PHASER_INVALID;
        if (children_.empty() && count <= PHASER_MAX_PARTIES)
            return phaser_bulk_arrive(root_.get(), static_cast<int>(count));
        return spread_many(count);
    }

private:
    [[gnu::cold, gnu::noinline]] int spread_one(int (*arrival)(phaser_t *)) const
    {
        for (const unique_phaser &child : children_) {
            phaser_set_call_site(__builtin_return_address(0));
            if (const int code = arrival(child.get()); code != PHASER_NOT_REGISTERED)
                return code;
        }
        return PHASER_NOT_REGISTERED;
    }

    [[gnu::cold, gnu::noinline]] int spread_many(std::ptrdiff_t count) const
    {
        for (const unique_phaser &child : children_) {
            while (const int room = phaser_unarrived_parties(child.get())) {
                const int share = std::min(room, share_of(count));
                phaser_set_call_site(__builtin_return_address(0));
                const int code = phaser_bulk_arrive(child.get(), share);
                if (code == PHASER_NOT_REGISTERED)
                    continue; // another arrival took some of the room
                count -= share;
                if (code < 0 || count == 0)
                    return code;
            }
        }
        return PHASER_NOT_REGISTERED;
    }

    static int share_of(std::ptrdiff_t count) noexcept
    {
        return static_cast<int>(std::min<std::ptrdiff_t>(count, PHASER_MAX_PARTIES));
    }

    static unique_phaser create(std::ptrdiff_t count, const phaser_options_t &options)
    {
        phaser_t *p = nullptr;
        require(phaser_create(&p, share_of(count), &options));
        return unique_phaser(p);
    }

    unique_phaser root_;
    std::vector<unique_phaser> children_;
};

} // namespace detail

template <class CompletionFunction = detail::no_completion>
class barrier
{
    static_assert(std::is_invocable_v<CompletionFunction &>);

public:
    class arrival_token
    {
    public:
        arrival_token(arrival_token &&) noexcept = default;
        arrival_token &operator=(arrival_token &&) noexcept = default;

    private:
        friend barrier;
        explicit arrival_token(int phase) noexcept : phase_(phase) {}
        int phase_;
    };

    static constexpr std::ptrdiff_t max() noexcept
    {
        constexpr std::int64_t two_levels = std::int64_t{PHASER_MAX_PARTIES} * PHASER_MAX_PARTIES;
        return static_cast<std::ptrdiff_t>(std::min<std::int64_t>(two_levels, PTRDIFF_MAX));
    }

    // A barrier that is initialised at compile time makes its phaser when it is first used.
    constexpr explicit barrier(std::ptrdiff_t expected,
                               CompletionFunction completion = CompletionFunction())
        : expected_(expected), completion_(std::move(completion))
    {
        if (expected < 0 || expected > max())
            detail::throw_error(expected < 0 ? PHASER_INVALID : PHASER_TOO_MANY_PARTIES);
        if (!std::is_constant_evaluated())
            create();
    }

    // Relaxed: whatever lets the caller destroy the barrier has ordered the first use before this.
    ~barrier() { delete phasers_.load(std::memory_order_relaxed); }

    barrier(const barrier &) = delete;
    barrier &operator=(const barrier &) = delete;

    [[nodiscard, gnu::always_inline]] arrival_token arrive(std::ptrdiff_t update = 1)
    {
        return arrival_token(detail::require(phasers().arrive_many(update)));
    }

    [[gnu::always_inline]] void wait(arrival_token &&arrival) const
    {
        // Acquire, as in phasers(). The arrival has made them.
        detail::require(phasers_.load(std::memory_order_acquire)->await(arrival.phase_));
    }

    [[gnu::always_inline]] void arrive_and_wait()
    {
        detail::require(phasers().arrive_one(phaser_arrive_and_await));
    }
    [[gnu::always_inline]] void arrive_and_drop()
    {
        detail::require(phasers().arrive_one(phaser_arrive_and_deregister));
    }

private:
    const detail::barrier_phasers &phasers()
    {
        const auto *made = phasers_.load(std::memory_order_acquire); // pairs with create()
        return made ? *made : create();
    }

    [[gnu::cold, gnu::noinline]] const detail::barrier_phasers &create()
    {
        phaser_options_t options{};
        if constexpr (!std::is_same_v<CompletionFunction, detail::no_completion>) {
            options.context = this;
            options.on_advance = [](int, int, void *self) {
                static_cast<void>(static_cast<barrier *>(self)->completion_());
                return false;
            };
        }
        auto mine = std::make_unique<const detail::barrier_phasers>(expected_, options);
        const detail::barrier_phasers *rival = nullptr;
        // Publishes ours, or acquires those of a thread whose first use came sooner.
        if (phasers_.compare_exchange_strong(rival, mine.get(), std::memory_order_acq_rel))
            return *mine.release();
        return *rival;
    }

    // Padded, not aligned, since coroutine frames do not honour a large alignment.
    [[maybe_unused]] char before_[detail::cache_line - sizeof(void *)]{};
    std::atomic<const detail::barrier_phasers *> phasers_{nullptr};
    [[maybe_unused]] char after_[detail::cache_line - sizeof(void *)]{};
    std::ptrdiff_t expected_;
    [[no_unique_address]] CompletionFunction completion_;
};

} // namespace phaser

#endif
