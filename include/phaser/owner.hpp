// Who frees a C phaser. A phaser object, its parties and its children share one owner, so they may
// go in any order, and the callbacks live for as long as anything can call them.
#ifndef PHASER_OWNER_HPP
#define PHASER_OWNER_HPP

#include <phaser/core.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>
#include <vector>

namespace phaser::detail
{

// In bytes. What every call reads has a line to itself, so that no write nearby makes it a miss.
inline constexpr std::size_t cache_line = 64;

// A destructor cannot refuse. If the phaser is still in use, ending it tells its waiters so.
// Returns false if even then a call is inside it, such as the one whose callback got us here.
inline bool destroy(phaser_t *p) noexcept
{
    if (phaser_destroy(p) == 0)
        return true;
    phaser_terminate(p);
    return phaser_destroy(p) == 0;
}

struct phaser_deleter {
    void operator()(phaser_t *p) const noexcept { destroy(p); }
};

using unique_phaser = std::unique_ptr<phaser_t, phaser_deleter>;

// Copies of users' reduction functors. Any thread may run one until its phase completes, even
// after the party that brought it has timed out, left or seen the phaser end.
class functor_store
{
public:
    // Gives null if the phaser has ended, or another party has brought a different function.
    template <class Op>
    Op *keep(const Op &op, const phaser_t *p)
    {
        auto copy = std::make_shared<Op>(op);
        const std::lock_guard lock(mutex_);
        // A party that may contribute has not signalled, so the current phase is its own.
        const int phase = phaser_phase(p);
        if (phase < 0)
            return nullptr;
        if (std::exchange(phase_, phase) != phase) {
            copies_.clear();
            function_ = nullptr;
        }
        // The library tells operations apart by their types, which functions share.
        if constexpr (std::is_pointer_v<Op>) {
            const auto function = reinterpret_cast<void (*)()>(op);
            if (function_ && function_ != function)
                return nullptr;
            function_ = function;
        }
        copies_.push_back(copy);
        return copy.get();
    }

private:
    std::mutex mutex_;
    int phase_ = 0;
    std::vector<std::shared_ptr<void>> copies_;
    void (*function_)() = nullptr;
};

struct owner {
    std::shared_ptr<owner> parent;
    std::function<bool(int, int)> on_advance;
    std::function<bool()> progress;
    functor_store functors; // only a root's is used
    alignas(cache_line) phaser_t *handle = nullptr;
};

// The callbacks go after the phaser, and stay if it does: a call that is inside it may be running
// one.
inline std::shared_ptr<owner> make_owner()
{
    return {new owner, [](const owner *self) {
                if (!self->handle || destroy(self->handle))
                    delete self;
            }};
}

inline const std::shared_ptr<owner> &root_of(const std::shared_ptr<owner> &start) noexcept
{
    const std::shared_ptr<owner> *at = &start;
    while (*at && (*at)->parent)
        at = &(*at)->parent;
    return *at;
}

} // namespace phaser::detail

#endif
