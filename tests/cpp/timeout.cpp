// std::chrono timeouts and std::stop_token.
#include "common.hpp"

#include <limits>

using namespace std::chrono;
using namespace std::chrono_literals;

namespace
{

using phaser::detail::to_timeout;
static_assert(to_timeout(1500ms) == 1'500'000'000);
static_assert(to_timeout(duration<int, std::pico>(1)) == 1);
static_assert(to_timeout(hours::max()) == INT64_MAX && to_timeout(hours::min()) == 0);
static_assert(to_timeout(duration<std::uint64_t>::max()) == INT64_MAX);
static_assert(to_timeout(duration<double>(std::numeric_limits<double>::infinity())) == INT64_MAX);

// Moves on by one tick each time that it is read.
struct stepping_clock {
    using duration = microseconds;
    using time_point = std::chrono::time_point<stepping_clock>;
    static inline duration time{};
    static time_point now() { return time_point(++time); }
};

// A party that has signalled, on a phaser that runs `meanwhile` once the party is waiting.
struct stuck {
    std::function<void()> meanwhile{};
    phaser::phaser p{1, {.progress = [this] {
                         if (meanwhile)
                             std::exchange(meanwhile, nullptr)();
                         return false;
                     }}};
    phaser::party me = p.join();
    phaser::result phase = me.signal();
};

} // namespace

START_TEST(a_timeout_is_never_early_and_the_wait_may_be_repeated)
{
    stuck s;
    const auto start = steady_clock::now();
    ck_assert(s.p.await_for(s.phase, 2ms).timed_out());
    ck_assert(s.me.wait_for(0.002s).timed_out());
    ck_assert(steady_clock::now() - start >= 4ms);
    const auto deadline = system_clock::now() + 2ms;
    ck_assert(s.me.wait_until(deadline).timed_out() && system_clock::now() >= deadline);
    s.p.arrive();
    ck_assert(s.me.wait_for(0s) == 1);
}
END_TEST

START_TEST(a_deadline_is_judged_by_its_own_clock)
{
    stuck s;
    ck_assert(s.p.await_until(s.phase, stepping_clock::time_point(20us)).timed_out());
    ck_assert(stepping_clock::time >= 20us);
}
END_TEST

START_TEST(the_least_times_poll)
{
    stuck s;
    ck_assert(s.me.wait_for(hours::min()).timed_out());
    ck_assert(
        s.me.wait_for(duration<double>(std::numeric_limits<double>::quiet_NaN())).timed_out());
    ck_assert(s.me.wait_until(steady_clock::time_point::min()).timed_out());
    ck_assert(s.p.await_until(s.phase, sys_days::min()).timed_out());
    ck_assert(s.p.await_until(PHASER_TIMED_OUT, sys_days::max()).timed_out());
}
END_TEST

START_TEST(the_greatest_times_wait_for_the_phase)
{
    stuck s;
    s.meanwhile = [&] { s.p.arrive(); };
    const phaser::result outcome = _i == 0   ? s.me.wait_for(hours::max())
                                   : _i == 1 ? s.me.wait_until(steady_clock::time_point::max())
                                   : _i == 2 ? s.p.await_for(s.phase, nanoseconds::max())
                                             : s.p.await_until(s.phase, sys_seconds::max());
    ck_assert_int_eq(outcome.phase(), 1);
}
END_TEST

START_TEST(a_stop_request_ends_a_wait_in_progress)
{
    stuck s;
    std::atomic<bool> waiting = false;
    s.meanwhile = [&] { waiting = true; };
    phaser::result outcome = 0;
    {
        const std::jthread waiter([&](const std::stop_token &stop) {
            outcome = _i == 0   ? s.me.wait(stop)
                      : _i == 1 ? s.me.wait_until(sys_days::max(), stop)
                      : _i == 2 ? s.p.await(s.phase, stop)
                                : s.p.await_for(s.phase, 1h, stop);
        });
        WAIT_UNTIL(waiting);
    }
    ck_assert(outcome.cancelled());
}
END_TEST

START_TEST(an_earlier_stop_request_cancels_unless_the_phase_completed)
{
    stuck s;
    std::stop_source source;
    source.request_stop();
    ck_assert(s.me.wait(source.get_token()).cancelled());
    s.p.arrive();
    ck_assert(s.me.wait(source.get_token()) == 1);
}
END_TEST

START_TEST(a_signal_that_max_lead_holds_back_can_give_up_and_is_then_not_made)
{
    phaser::phaser p(0, {.max_lead = 1});
    phaser::party producer = p.join(PHASER_SIGNAL_ONLY);
    phaser::party consumer = p.join(PHASER_WAIT_ONLY);
    int made = 0;
    while (producer.signal_for(0s))
        ck_assert_int_le(++made, 2);
    std::stop_source source;
    source.request_stop();
    const auto start = steady_clock::now();
    ck_assert(producer.signal_for(1ms).timed_out());
    ck_assert(steady_clock::now() - start >= 1ms);
    ck_assert(producer.signal_until(start + 2ms).timed_out());
    ck_assert(steady_clock::now() - start >= 2ms);
    ck_assert(producer.signal(source.get_token()).cancelled());
    ck_assert(producer.signal_until(sys_days::max(), source.get_token()).cancelled());
    ck_assert(producer.phase() == made);
    ck_assert(consumer.wait() == 1 && producer.signal_for(1h) == made);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_timeout_is_never_early_and_the_wait_may_be_repeated);
    tcase_add_test(tests, a_deadline_is_judged_by_its_own_clock);
    tcase_add_test(tests, the_least_times_poll);
    tcase_add_loop_test(tests, the_greatest_times_wait_for_the_phase, 0, 4);
    tcase_add_loop_test(tests, a_stop_request_ends_a_wait_in_progress, 0, 4);
    tcase_add_test(tests, an_earlier_stop_request_cancels_unless_the_phase_completed);
    tcase_add_test(tests, a_signal_that_max_lead_holds_back_can_give_up_and_is_then_not_made);
}
