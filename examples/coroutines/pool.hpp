// The least that runs coroutines on a few threads. Any task type and executor will do in its place.
#ifndef COROUTINES_POOL_HPP
#define COROUTINES_POOL_HPP

#include <condition_variable>
#include <coroutine>
#include <deque>
#include <exception>
#include <mutex>
#include <stop_token>
#include <thread>

// A coroutine that starts when its handle is posted, and frees itself at its end.
struct task {
    struct promise_type {
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
    std::coroutine_handle<> handle;
};

// One thread and its queue. A coroutine that always returns to one worker keeps its data in cache.
class worker
{
public:
    void post(std::coroutine_handle<> coroutine)
    {
        const std::lock_guard lock(mutex_);
        ready_.push_back(coroutine);
        wake_.notify_one();
    }

private:
    void run(const std::stop_token &stop)
    {
        std::unique_lock lock(mutex_);
        while (wake_.wait(lock, stop, [this] { return !ready_.empty(); })) {
            std::deque<std::coroutine_handle<>> batch;
            batch.swap(ready_);
            lock.unlock();
            for (const std::coroutine_handle<> coroutine : batch)
                coroutine.resume();
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any wake_;
    std::deque<std::coroutine_handle<>> ready_;
    std::jthread thread_{[this](const std::stop_token &stop) { run(stop); }};
};

#endif
