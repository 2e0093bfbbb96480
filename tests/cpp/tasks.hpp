// A coroutine type and two executors, for the tests of co_await.
#ifndef CPP_TASKS_HPP
#define CPP_TASKS_HPP

#include "common.hpp"

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

// Starts at once, and owns its frame.
struct task {
    struct promise_type {
        task get_return_object() { return task(handle::from_promise(*this)); }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception()
        {
            error = thrown_by([] { throw; });
        }
        int error = 0;
    };
    using handle = std::coroutine_handle<promise_type>;

    explicit task(handle coroutine) : frame(coroutine) {}
    task(task &&other) noexcept : frame(std::exchange(other.frame, nullptr)) {}
    ~task()
    {
        if (frame)
            frame.destroy();
    }

    handle frame;
};

class run_queue
{
public:
    void operator()(std::coroutine_handle<> coroutine)
    {
        const std::lock_guard lock(mutex_);
        ready_.push_back(coroutine);
    }

    // Returns how many it resumed.
    int drain()
    {
        for (int resumed = 0;; resumed++) {
            std::unique_lock lock(mutex_);
            if (ready_.empty())
                return resumed;
            const std::coroutine_handle<> coroutine = ready_.front();
            ready_.pop_front();
            lock.unlock();
            coroutine.resume();
        }
    }

private:
    std::mutex mutex_;
    std::deque<std::coroutine_handle<>> ready_;
};

inline constexpr auto on_the_spot = [](std::coroutine_handle<> coroutine) { coroutine.resume(); };

// Awaits what `start` gives, and notes the result.
template <class Start>
task await_once(Start start, std::optional<phaser::result> &outcome)
{
    outcome = co_await start();
}

struct stack_range {
    std::uintptr_t low = UINTPTR_MAX, high = 0;
    [[gnu::noinline]] void note()
    {
        const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
        low = std::min(low, here);
        high = std::max(high, here);
    }
};

#endif
