// How to make a phaser.
#ifndef PHASER_OPTIONS_HPP
#define PHASER_OPTIONS_HPP

#include <phaser/core.h>
#include <phaser/owner.hpp>

#include <chrono>
#include <functional>
#include <string>
#include <utility>

namespace phaser
{

class phaser;

// phaser_options_t, with callables in place of function pointers and a context.
struct options {
    const phaser *parent = nullptr;
    std::function<bool(int phase, int parties)> on_advance{};
    std::string name{};
    std::function<bool()> progress{};
    std::chrono::nanoseconds spin{};
    phaser_wait_policy_t wait_policy = PHASER_POLICY_DEFAULT;
    int max_lead = 0;
    bool statistics = false;
    phaser_death_policy_t on_peer_death = PHASER_DEATH_TERMINATES;
    int max_handles = 0;
    std::size_t max_reduce_bytes = 0;
    bool persistent = false;
    bool undiagnosed = false;
};

namespace detail
{

// Moves the callables into `target`, whose parent is already set. The result points into both.
inline phaser_options_t translate(options &settings, owner &target)
{
    target.on_advance = std::move(settings.on_advance);
    target.progress = std::move(settings.progress);
    phaser_options_t native{};
    native.parent = target.parent ? target.parent->handle : nullptr;
    if (target.on_advance)
        native.on_advance = [](int phase, int parties, void *context) {
            return static_cast<owner *>(context)->on_advance(phase, parties);
        };
    if (target.progress)
        native.progress = [](void *context) { return static_cast<owner *>(context)->progress(); };
    native.context = &target;
    native.name = settings.name.empty() ? nullptr : settings.name.c_str();
    native.spin_ns = settings.spin.count();
    native.wait_policy = settings.wait_policy;
    native.max_lead = settings.max_lead;
    native.statistics = settings.statistics;
    native.on_peer_death = settings.on_peer_death;
    native.max_handles = settings.max_handles;
    native.max_reduce_bytes = settings.max_reduce_bytes;
    native.persistent = settings.persistent;
    native.undiagnosed = settings.undiagnosed;
    return native;
}

} // namespace detail
} // namespace phaser

#endif
