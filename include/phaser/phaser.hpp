// The phaser as an owning, movable object. Each member is the C call of the same name.
#ifndef PHASER_PHASER_HPP
#define PHASER_PHASER_HPP

#include <phaser/awaitable.hpp>
#include <phaser/inspect.h>
#include <phaser/options.hpp>
#include <phaser/owner.hpp>
#include <phaser/party.hpp>
#include <phaser/result.hpp>
#include <phaser/shared.h>
#include <phaser/timeout.hpp>

#include <chrono>
#include <concepts>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace phaser
{

struct process_team;
struct shape;
struct tree;

class phaser
{
    auto timed_wait(result phase) const noexcept
    {
        return [ p = native_handle(), phase ](std::int64_t timeout_ns, phaser_cancel_t * cancel)
            __attribute__((always_inline))
        {
            return phaser_await_for(p, phase.phase(), timeout_ns, cancel);
        };
    }

public:
    explicit phaser(int parties = 0, options settings = {})
        : phaser(std::move(settings), [parties](phaser_t **out, const phaser_options_t *native) {
              return phaser_create(out, parties, native);
          })
    {
    }

    template <std::predicate<int, int> Callback>
    phaser(int parties, Callback on_advance)
        : phaser(parties, options{.on_advance = std::move(on_advance)})
    {
    }

    phaser(phaser &&) noexcept = default;
    phaser &operator=(phaser &&) noexcept = default;

    static phaser open(const std::string &name, int parties, options settings = {})
    {
        return {std::move(settings), [&](phaser_t **out, const phaser_options_t *native) {
                    return phaser_open(out, name.c_str(), parties, native);
                }};
    }

    static void unlink(const std::string &name) { detail::require(phaser_unlink(name.c_str())); }

    [[nodiscard]] static std::size_t memory_size(options settings = {})
    {
        detail::owner scratch;
        const phaser_options_t native = detail::translate(settings, scratch);
        const std::size_t size = settings.parent ? 0 : phaser_memory_size(&native);
        if (size == 0)
            detail::throw_error(PHASER_INVALID);
        return size;
    }

    // `memory` must stay mapped until the phaser and all of its parties have gone.
    static phaser place(void *memory, std::size_t size, int parties, options settings = {})
    {
        return {std::move(settings), [&](phaser_t **out, const phaser_options_t *native) {
                    return phaser_place(out, memory, size, parties, native);
                }};
    }

    static phaser attach(void *memory, std::size_t size, options settings = {})
    {
        return {std::move(settings), [&](phaser_t **out, const phaser_options_t *native) {
                    return phaser_attach(out, memory, size, native);
                }};
    }

    // False once it has been moved from, and for the parent of a root.
    explicit operator bool() const noexcept { return owner_ != nullptr; }
    phaser_t *native_handle() const noexcept { return owner_ ? owner_->handle : nullptr; }

    // On a phaser that has ended, gives an empty party whose calls all report the termination.
    [[nodiscard]] party join(phaser_mode_t mode = PHASER_SIGNAL_WAIT)
    {
        phaser_party_t *handle = nullptr;
        const result joined = call(phaser_join, mode, &handle);
        return joined ? adopt(handle, mode) : refused(joined);
    }

    result register_party() { return call(phaser_register); } // `register` is a keyword
    result bulk_register(int parties) { return call(phaser_bulk_register, parties); }
    [[gnu::always_inline]] result arrive() { return call(phaser_arrive); }
    [[gnu::always_inline]] result bulk_arrive(int parties)
    {
        return call(phaser_bulk_arrive, parties);
    }
    [[gnu::always_inline]] result arrive_and_deregister()
    {
        return call(phaser_arrive_and_deregister);
    }
    [[gnu::always_inline]] result arrive_and_await() { return call(phaser_arrive_and_await); }
    [[gnu::always_inline]] result arrive_and_elect(bool &elected)
    {
        return call(phaser_arrive_and_elect, &elected);
    }
    [[gnu::always_inline]] result await(result phase) const
    {
        return call(phaser_await, phase.phase());
    }

    [[nodiscard, gnu::always_inline]] result await(result phase, const std::stop_token &stop) const
    {
        return detail::wait_for(timed_wait(phase), detail::no_timeout, stop);
    }

    template <class Rep, class Period>
    [[nodiscard, gnu::always_inline]] result await_for(result phase,
                                                       std::chrono::duration<Rep, Period> timeout,
                                                       const std::stop_token &stop = {}) const
    {
        return detail::wait_for(timed_wait(phase), detail::to_timeout(timeout), stop);
    }

    template <class Clock, class Duration>
    [[nodiscard, gnu::always_inline]] result
    await_until(result phase, std::chrono::time_point<Clock, Duration> deadline,
                const std::stop_token &stop = {}) const
    {
        return phase ? detail::wait_until(timed_wait(phase), deadline, stop) : await(phase);
    }

    // await() for co_await.
    template <executor Executor>
    [[nodiscard]] auto async_await(result phase, Executor schedule) const
    {
        return detail::awaitable(native_handle(), phase, std::move(schedule), std::identity{},
                                 owner_);
    }

    // arrive_and_await() for co_await. It arrives at once.
    template <executor Executor>
    [[nodiscard, gnu::always_inline]] auto async_arrive_and_await(Executor schedule)
    {
        phaser keep_alive(owner_); // the arrival may release a peer that destroys *this
        const result arrived = keep_alive.arrive();
        phaser_t *p = keep_alive.native_handle();
        return detail::awaitable(p, arrived, std::move(schedule), std::identity{},
                                 std::move(keep_alive.owner_));
    }

    void terminate() { call(phaser_terminate); }
    void terminate_with(int code) { call(phaser_terminate_with, code); }
    bool is_terminated() const noexcept { return phaser_is_terminated(native_handle()); }

    phaser_termination_t termination() const
    {
        phaser_termination_t out{};
        call(phaser_termination, &out);
        return out;
    }

    result phase() const { return call(phaser_phase); }
    int registered_parties() const { return call(phaser_registered_parties).phase(); }
    int arrived_parties() const { return call(phaser_arrived_parties).phase(); }
    int unarrived_parties() const { return call(phaser_unarrived_parties).phase(); }

    // These share ownership of the phaser that they give.
    phaser parent() const noexcept { return phaser(owner_ ? owner_->parent : nullptr); }
    phaser root() const noexcept { return phaser(detail::root_of(owner_)); }

    // For on_advance. T is the type contributed; PHASER_INVALID is thrown if it cannot be.
    template <class T>
    std::span<const T> reduction() const
    {
        const void *data = nullptr;
        detail::require(phaser_reduction(native_handle(), &data));
        const phaser_reduction_info_t info = reduction_info();
        if (info.count > 0 && !detail::has_elements_of<T>(info))
            detail::throw_error(PHASER_INVALID);
        return {static_cast<const T *>(data), info.count};
    }

    // For on_advance. It also describes a reduction that has failed.
    phaser_reduction_info_t reduction_info() const
    {
        phaser_reduction_info_t out{};
        if (const int code = phaser_reduction_info(native_handle(), &out); code == PHASER_INVALID)
            detail::throw_error(code);
        return out;
    }

    std::string describe() const
    {
        std::string text;
        fill(text, [&](std::size_t room) {
            return phaser_describe(native_handle(), text.data(), room + 1);
        });
        return text;
    }

    phaser_stats_t statistics() const
    {
        phaser_stats_t out{};
        call(phaser_statistics, &out);
        return out;
    }

    std::vector<phaser_party_stats_t> party_statistics() const
    {
        std::vector<phaser_party_stats_t> rows;
        fill(rows, [&](std::size_t room) {
            return phaser_party_statistics(native_handle(), rows.data(), static_cast<int>(room));
        });
        return rows;
    }

    std::vector<int> dead_peers() const
    {
        std::vector<int> ids;
        fill(ids, [&](std::size_t room) {
            return phaser_dead_peers(native_handle(), ids.data(), static_cast<int>(room));
        });
        return ids;
    }

private:
    friend tree create_tree(int parties, const shape &grouping, options settings);
    friend process_team open_team(const std::string &name, int rank, int size,
                                  detail::span_of_time timeout, options settings);

    explicit phaser(std::shared_ptr<detail::owner> owner) noexcept : owner_(std::move(owner)) {}

    template <class Create>
    phaser(options settings, Create create) : owner_(detail::make_owner())
    {
        if (settings.parent && !*settings.parent)
            detail::throw_error(PHASER_INVALID);
        owner_->parent = settings.parent ? settings.parent->owner_ : nullptr;
        const phaser_options_t native = detail::translate(settings, *owner_);
        phaser_t *handle = nullptr;
        detail::require(create(&handle, &native));
        owner_->handle = handle;
    }

    template <class Function, class... Arguments>
    [[gnu::always_inline]] result call(Function function, Arguments... arguments) const
    {
        return detail::check(function(native_handle(), arguments...));
    }

    // `read` returns the size that it needs, which can grow between two calls.
    template <class Container, class Read>
    static void fill(Container &container, Read read)
    {
        std::size_t room = 0;
        do {
            room = container.size();
            container.resize(static_cast<std::size_t>(detail::require(read(room))));
        } while (container.size() > room);
    }

    party adopt(phaser_party_t *handle, phaser_mode_t mode) const noexcept
    {
        return {handle, owner_, mode};
    }

    static party refused(result why) noexcept { return party(why); }

    std::shared_ptr<detail::owner> owner_;
};

} // namespace phaser

#endif
