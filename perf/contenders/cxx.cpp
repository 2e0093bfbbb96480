// libphaser from C++: phaser::barrier in the code that races std::barrier, and coroutines.
#include "barrier.hpp"

#include <phaser.hpp>

#include <atomic>
#include <coroutine>
#include <exception>
#include <mutex>
#include <thread>

namespace
{

// One thread's executor: a locked queue, which the thread drains once a phase.
class run_queue
{
public:
    explicit run_queue(std::size_t coroutines) : coroutines_(coroutines) {}

    void post(std::coroutine_handle<> coroutine)
    {
        const std::lock_guard hold(lock_);
        queued_.push_back(coroutine);
        if (queued_.size() == coroutines_)
            full_.store(true, std::memory_order_relaxed); // only a hint: the lock orders the queue
    }

    // Waits until all of the thread's coroutines are ready.
    void collect()
    {
        while (!full_.load(std::memory_order_relaxed))
            std::this_thread::yield();
        const std::lock_guard hold(lock_);
        full_.store(false, std::memory_order_relaxed);
        ready_.clear();
        ready_.swap(queued_);
    }

    void for_each_ready(void (std::coroutine_handle<>::*action)() const) const
    {
        for (const std::coroutine_handle<> coroutine : ready_)
            (coroutine.*action)();
    }

private:
    std::size_t coroutines_;
    std::mutex lock_;
    std::vector<std::coroutine_handle<>> queued_, ready_;
    alignas(BENCH_LINE) std::atomic<bool> full_ = false;
};

struct task {
    struct promise_type {
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
    std::coroutine_handle<> handle;
};

phaser::phaser *meeting;

task party(run_queue &queue)
{
    const auto post = [&queue](std::coroutine_handle<> coroutine) { queue.post(coroutine); };
    for (;;) {
        const phaser::result next = co_await meeting->async_arrive_and_await(post);
        BENCH_REQUIRE(next);
    }
}

void setup_coroutines()
{
    meeting = new phaser::phaser(bench_job.size);
}

// bench_job.size coroutines, spread over the threads.
void coroutines(bench_worker *w)
{
    const int mine = (bench_job.size + w->id) / bench_job.threads;
    // Never freed, since a peer may still be on its way out of post().
    auto &queue = *new (bench_allocate(sizeof(run_queue))) run_queue(static_cast<unsigned>(mine));
    for (int i = 0; i < mine; i++)
        queue.post(party(queue).handle);
    for (queue.collect(); bench_next(w); queue.collect())
        queue.for_each_ready(&std::coroutine_handle<>::resume);
    queue.for_each_ready(&std::coroutine_handle<>::destroy);
}

template <class Group>
task member(Group &group)
{
    for (;;) {
        const phaser::result next = co_await group.async_next();
        BENCH_REQUIRE(next);
    }
}

// Every thread's party joins before any arrives.
std::vector<phaser::party> *group_parties;

void setup_groups()
{
    meeting = new phaser::phaser(0);
    group_parties = new std::vector<phaser::party>;
    for (int i = 0; i < bench_job.threads; i++)
        group_parties->push_back(meeting->join());
}

// The same coroutines, with each thread's in a phaser::group. Nothing is freed, as above.
void grouped(bench_worker *w)
{
    const int mine = (bench_job.size + w->id) / bench_job.threads;
    auto &queue = *new (bench_allocate(sizeof(run_queue))) run_queue(1);
    const auto post = [&queue](std::coroutine_handle<> coroutine) { queue.post(coroutine); };
    using group_type = phaser::group<decltype(post)>;
    auto &group = *new (bench_allocate(sizeof(group_type)))
                      group_type(std::move(group_parties->at(static_cast<unsigned>(w->id))),
                                 static_cast<unsigned>(mine), post);
    for (int i = 0; i < mine; i++)
        member(group).handle.resume();
    for (queue.collect(); bench_next(w); queue.collect())
        queue.for_each_ready(&std::coroutine_handle<>::resume);
}

} // namespace

int main()
{
    using plain = contender<phaser::barrier<>>;
    using counting = contender<phaser::barrier<count_advance>>;
    static const bench_routine routines[] = {
        {"c++", "barrier", plain::setup, plain::barrier},
        {"c++", "split", plain::setup, plain::split},
        {"c++", "callback", counting::setup, counting::barrier},
        {"coroutines", nullptr, setup_coroutines, coroutines},
        {"groups", nullptr, setup_groups, grouped},
        {},
    };
    return bench_main(routines);
}
