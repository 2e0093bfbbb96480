// co_await of a phase.
#include "tasks.hpp"

namespace
{

task run_on_the_spot(phaser::party me, int phases, stack_range &stack)
{
    for (int phase = 0; phase < phases; phase++) {
        co_await me.async_next(on_the_spot);
        stack.note();
    }
}

task add_up(phaser::party me, run_queue &queue, int parties, int phases, std::atomic<int> &right)
{
    for (int phase = 0; phase < phases; phase++) {
        int total = 0;
        me.contribute(phase, total, std::plus{});
        const phaser::result next = co_await me.async_wait(std::ref(queue));
        right += next == 2 * phase + 1 && total == phase * parties;
        co_await me.async_next(std::ref(queue));
    }
}

task wait_briefly(phaser::party me, const phaser::phaser &other, int &timeouts, stack_range &stack)
{
    co_await me.async_next(on_the_spot);
    stack.note();
    timeouts += other.await_for(0, std::chrono::nanoseconds(1000)).timed_out();
}

} // namespace

START_TEST(a_coroutine_continues_through_its_executor_once_the_phase_completes)
{
    phaser::phaser p(2);
    run_queue queue;
    std::optional<phaser::result> early;
    std::optional<phaser::result> last;
    const auto arrive = [&] { return p.async_arrive_and_await(std::ref(queue)); };
    const task first = await_once(arrive, early);
    ck_assert_int_eq(queue.drain(), 0);
    const task second = await_once(arrive, last);
    ck_assert(!early && !last);
    ck_assert_int_eq(queue.drain(), 2);
    ck_assert(early == 1 && last == 1);
}
END_TEST

START_TEST(resuming_on_the_spot_does_not_grow_the_stack)
{
    constexpr std::uintptr_t A_FEW_FRAMES = 16384;
    const int parties = _i ? 1000 : 1;
    const int phases = 10000 / parties;
    auto made = phaser::create_tree(parties);
    stack_range stack;
    std::vector<task> tasks;
    for (phaser::party &party : made.parties)
        tasks.push_back(run_on_the_spot(std::move(party), phases, stack));
    ck_assert(made.root.phase() == phases);
    ck_assert_uint_lt(stack.high - stack.low, A_FEW_FRAMES);
}
END_TEST

START_TEST(many_coroutines_reduce_on_a_few_threads)
{
    constexpr int PARTIES = 200;
    constexpr int PHASES = 30;
    phaser::phaser p;
    phaser::party starter = p.join();
    run_queue queue;
    std::atomic<int> right = 0;
    std::vector<task> tasks;
    tasks.reserve(PARTIES);
    for (int i = 0; i < PARTIES; i++)
        tasks.push_back(add_up(p.join(), queue, PARTIES, PHASES, right));
    starter.leave();
    team(3, [&](int) { WAIT_UNTIL((queue.drain(), p.phase() == 2 * PHASES)); });
    queue.drain();
    ck_assert_int_eq(right, std::intmax_t{PARTIES} * PHASES);
}
END_TEST

START_TEST(a_destroyed_coroutine_is_not_resumed_and_its_party_leaves)
{
    phaser::phaser p(1);
    run_queue queue;
    std::atomic<int> right = 0;
    add_up(p.join(), queue, 1, 1, right);
    ck_assert(p.arrive_and_await() == 1);
    ck_assert_int_eq(queue.drain(), 0);
    ck_assert_int_eq(p.registered_parties(), 1);
}
END_TEST

START_TEST(the_executor_is_never_called_after_a_racing_destruction)
{
    constexpr int ROUNDS = 500;
    phaser::phaser p(1);
    std::atomic<int> suspended = -1;
    std::atomic<int> destroyed = -1;
    std::atomic<int> late = 0;
    std::thread advancer([&] {
        for (int round = 0; round < ROUNDS; round++) {
            WAIT_UNTIL(suspended == round);
            p.arrive();
        }
    });
    for (int round = 0; round < ROUNDS; round++) {
        const auto drop = [&, round](std::coroutine_handle<>) {
            sched_yield();
            late += destroyed >= round;
        };
        std::optional<phaser::result> outcome;
        {
            const task victim = await_once([&] { return p.async_await(round, drop); }, outcome);
            suspended = round;
            for (int delay = round % 3; delay > 0; delay--)
                sched_yield();
        }
        destroyed = round;
        p.await(round);
    }
    advancer.join();
    ck_assert_int_eq(late, 0);
}
END_TEST

START_TEST(termination_and_destruction_resume_waiting_coroutines)
{
    std::optional<phaser::phaser> p(2);
    std::optional<phaser::result> outcome;
    const task waiter = await_once([&] { return p->async_arrive_and_await(on_the_spot); }, outcome);
    if (_i)
        p->terminate();
    else
        p.reset();
    ck_assert(outcome && outcome->terminated());
}
END_TEST

START_TEST(a_peer_that_the_arrival_resumes_may_destroy_the_phaser)
{
    auto p = std::make_unique<phaser::phaser>(2);
    const auto destroy = [&](std::coroutine_handle<>) { p.reset(); };
    std::optional<phaser::result> outcome;
    const task peer = await_once([&] { return p->async_arrive_and_await(destroy); }, outcome);
    const task last = await_once([&] { return p->async_arrive_and_await(on_the_spot); }, outcome);
    ck_assert(!p && outcome == 1);
}
END_TEST

START_TEST(a_lagging_listener_sees_each_phase_in_turn)
{
    phaser::phaser p(1);
    phaser::party listener = p.join(PHASER_WAIT_ONLY);
    p.arrive();
    p.arrive();
    for (int phase = 1; phase <= 3; phase++) {
        std::optional<phaser::result> outcome;
        const task next = await_once([&] { return listener.async_wait(on_the_spot); }, outcome);
        ck_assert(outcome.has_value() == (phase < 3));
        if (phase == 3)
            p.arrive();
        ck_assert(outcome == phase);
    }
}
END_TEST

START_TEST(misuse_is_thrown_in_the_coroutine_and_changes_nothing)
{
    phaser::phaser p;
    phaser::party unsignalled = p.join();
    phaser::party producer = p.join(PHASER_SIGNAL_ONLY);
    std::optional<phaser::result> outcome;
    const task a = await_once([&] { return unsignalled.async_wait(on_the_spot); }, outcome);
    const task b = await_once([&] { return producer.async_next(on_the_spot); }, outcome);
    ck_assert_int_eq(a.frame.promise().error, PHASER_INVALID);
    ck_assert_int_eq(b.frame.promise().error, PHASER_INVALID);
    ck_assert_int_eq(p.arrived_parties(), 0);
}
END_TEST

START_TEST(coroutines_that_make_timed_waits_do_not_run_inside_one_another)
{
    constexpr int PARTIES = 10000;
    const phaser::phaser other(1);
    auto made = phaser::create_tree(PARTIES);
    stack_range stack;
    int timeouts = 0;
    std::vector<task> tasks;
    for (phaser::party &party : made.parties)
        tasks.push_back(wait_briefly(std::move(party), other, timeouts, stack));
    ck_assert_int_eq(timeouts, PARTIES);
    ck_assert_uint_lt(stack.high - stack.low, 16384);
}
END_TEST

START_TEST(async_next_beside_a_reduction_throws_and_abstaining_does_not)
{
    phaser::phaser p;
    phaser::party me = p.join(), other = p.join();
    std::optional<phaser::result> outcome;
    int value = 3;
    const task plain = await_once([&] { return me.async_next(on_the_spot); }, outcome);
    ASSERT_THROWS(PHASER_MISMATCH, other.allreduce(value, std::plus{}));
    ck_assert_int_eq(plain.frame.promise().error, PHASER_MISMATCH);

    me.abstain();
    const task abstaining = await_once([&] { return me.async_wait(on_the_spot); }, outcome);
    ck_assert(other.allreduce(value, std::plus{}) == 2 && outcome == 2 && me.contributors() == 1);
}
END_TEST

START_TEST(a_party_may_move_while_it_is_awaited)
{
    phaser::phaser p(1);
    phaser::party before = p.join();
    std::optional<phaser::result> outcome;
    const task waiter = await_once([&] { return before.async_next(on_the_spot); }, outcome);
    const phaser::party after = std::move(before);
    p.arrive();
    ck_assert(outcome == 1 && after.phase() == 1);
}
END_TEST

START_TEST(a_child_that_goes_with_its_parties_resumes_those_who_await_them)
{
    phaser::phaser root(1);
    std::optional<phaser::phaser> child(std::in_place, 1, phaser::options{.parent = &root});
    std::optional<phaser::result> outcome;
    if (_i == 0)
        child.reset();
    const task waiter =
        await_once([&] { return root.async_arrive_and_await(on_the_spot); }, outcome);
    child.reset();
    ck_assert(outcome == PHASER_TERMINATED);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_coroutine_continues_through_its_executor_once_the_phase_completes);
    tcase_add_loop_test(tests, resuming_on_the_spot_does_not_grow_the_stack, 0, 2);
    tcase_add_test(tests, many_coroutines_reduce_on_a_few_threads);
    tcase_add_test(tests, a_destroyed_coroutine_is_not_resumed_and_its_party_leaves);
    tcase_add_test(tests, the_executor_is_never_called_after_a_racing_destruction);
    tcase_add_loop_test(tests, termination_and_destruction_resume_waiting_coroutines, 0, 2);
    tcase_add_test(tests, a_peer_that_the_arrival_resumes_may_destroy_the_phaser);
    tcase_add_test(tests, a_lagging_listener_sees_each_phase_in_turn);
    tcase_add_test(tests, misuse_is_thrown_in_the_coroutine_and_changes_nothing);
    tcase_add_test(tests, coroutines_that_make_timed_waits_do_not_run_inside_one_another);
    tcase_add_test(tests, async_next_beside_a_reduction_throws_and_abstaining_does_not);
    tcase_add_test(tests, a_party_may_move_while_it_is_awaited);
    tcase_add_loop_test(tests, a_child_that_goes_with_its_parties_resumes_those_who_await_them, 0,
                        2);
}
