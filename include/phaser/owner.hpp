// Who frees a C phaser. A phaser object, its parties and its children share one owner, so they may
// go in any order, and the callbacks live for as long as anything can call them.
#ifndef PHASER_OWNER_HPP
#define PHASER_OWNER_HPP

#include <phaser/core.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace phaser::detail
{

// In bytes. What every call reads has a line to itself, so that no write nearby makes it a miss.
inline constexpr std::size_t cache_line = 64;

// A destructor cannot refuse. If the phaser is still in use, ending it tells its waiters so.
struct destroy {
    void operator()(phaser_t *p) const noexcept
    {
        if (phaser_destroy(p) < 0) {
            phaser_terminate(p);
            phaser_destroy(p);
        }
    }
};

using unique_phaser = std::unique_ptr<phaser_t, destroy>;

// Copies of users' reduction functors. Any thread may run one until its phase completes, even
// after the party that brought it has timed out, left or seen the phaser end.
class functor_store
{
public:
    template <class Op>
    Op *keep(const Op &op, const phaser_t *p)
    {
        auto copy = std::make_shared<Op>(op);
        const std::lock_guard lock(mutex_);
        // A party that may contribute has not signalled, so the current phase is its own.
        const int phase = phaser_phase(p);
        if (phase < 0)
            return nullptr; // the contribution will be refused
        if (std::exchange(phase_, phase) != phase)
            copies_.clear();
        copies_.push_back(copy);
        return copy.get();
    }

private:
    std::mutex mutex_;
    int phase_ = 0;
    std::vector<std::shared_ptr<void>> copies_;
};

struct owner {
    std::shared_ptr<owner> parent;
    std::function<bool(int, int)> on_advance;
    std::function<bool()> progress;
    functor_store functors; // only a root's is used
    alignas(cache_line)
        unique_phaser handle; // last, so that its callers have left before the rest goes
};

inline const std::shared_ptr<owner> &root_of(const std::shared_ptr<owner> &start) noexcept
{
    const std::shared_ptr<owner> *at = &start;
    while (*at && (*at)->parent)
        at = &(*at)->parent;
    return *at;
}

} // namespace phaser::detail

#endif
