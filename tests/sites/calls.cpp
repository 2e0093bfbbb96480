// Makes the call on the line whose number it is given, and hangs. See check.py.
#include <phaser.hpp>

#include <cstdlib>
#include <thread>

#define AT(...)                                                                                    \
    if (chosen == __LINE__)                                                                        \
    static_cast<void>(__VA_ARGS__)

using namespace std::chrono_literals;

static long chosen;

struct task {
    struct promise_type {
        task get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
};

static void resume(std::coroutine_handle<> coroutine)
{
    coroutine.resume();
}

using group = phaser::group<decltype(&resume)>;

static void on_barriers()
{
    phaser::barrier<> small(3);
    phaser::barrier<> large(PHASER_MAX_PARTIES + 3);
    AT(small.arrive_and_wait());
    AT(small.wait(small.arrive()));
    AT(large.arrive_and_wait());
    AT(large.wait(large.arrive(2)));
}

static void on_phaser(phaser::phaser &p, const std::stop_token &stop)
{
    bool elected = false;
    AT(p.arrive());
    AT(p.bulk_arrive(2));
    AT(p.arrive_and_await());
    AT(p.arrive_and_elect(elected));
    AT(p.await(0));
    AT(p.await(0, stop));
    AT(p.await_for(0, 1h));
    AT(p.await_until(0, std::chrono::steady_clock::now() + 1h, stop));
    AT(p.async_arrive_and_await(resume));
}

static void on_party(phaser::party &me, const std::stop_token &stop)
{
    const auto deadline = std::chrono::steady_clock::now() + 1h;
    AT(me.next());
    AT(me.signal());
    AT(me.signal(stop));
    AT(me.signal_for(1h));
    AT(me.signal_until(deadline));
    AT(me.abstain());
    AT(me.async_next(resume));
}

static void on_waiter(phaser::party &me, const std::stop_token &stop)
{
    AT(me.wait());
    AT(me.wait(stop));
    AT(me.wait_for(1h));
    AT(me.wait_until(std::chrono::steady_clock::now() + 1h));
}

static void on_reductions(phaser::party &me)
{
    static double x;
    static double y;
    AT(me.allreduce(x, std::plus{}));
    AT(me.allreduce(x, y, PHASER_MAX));
    AT(me.allreduce(x, [](double a, double b) { return a - b; }));
    AT(me.allreduce(x, [weight = y](double a, double b) { return a + weight * b; }));
    AT(phaser::allreduce_sum(me, phaser::exact_sum(), x));
    AT(me.contribute(x, std::plus{}));
    AT(me.contribute(x, y, std::plus{}));
}

// The call is made outside, since gcc 12 puts the operand of co_await at the coroutine's last line.
static task member(auto arrival)
{
    co_await arrival;
}

int main(int count, char **arguments) // NOLINT(bugprone-exception-escape): it fails the test
{
    chosen = count == 2 ? std::strtol(arguments[1], nullptr, 10) : 0;
    const std::stop_source source;
    phaser::phaser p(3);
    phaser::party me = p.join();
    phaser::party waiter = p.join(PHASER_WAIT_ONLY);
    group one(p.join(), 1, resume);

    on_barriers();
    on_phaser(p, source.get_token());
    on_party(me, source.get_token());
    on_waiter(waiter, source.get_token());
    on_reductions(me);
    AT(member(one.async_next()));
    AT(member(one.async_abstain()));
    std::thread([&] { p.await(0); }).join(); // reports a call that only arrived
}
