// phaser::group: many coroutines as one party.
#include "tasks.hpp"

namespace
{

template <class Group>
task run_in_group(Group &group, int phases, std::vector<int> &steps, stack_range &stack)
{
    const std::size_t me = steps.size();
    steps.push_back(0);
    while (steps[me] < phases) {
        const phaser::result next = co_await group.async_next();
        ck_assert_int_eq(next.phase(), ++steps[me]);
        stack.note();
    }
    group.leave();
}

// Lets what it throws escape from resume().
struct careless {
    struct promise_type {
        careless get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { throw; }
    };
    std::coroutine_handle<> frame;
};

template <class Group>
careless throw_when_resumed(Group &group)
{
    co_await group.async_next();
    throw std::system_error(PHASER_BUSY, phaser::category());
}

} // namespace

START_TEST(a_group_is_one_party_whose_members_meet_and_leave_in_any_order)
{
    phaser::phaser p(1);
    run_queue queue;
    const std::vector<int> stays = {1, 3, 2, 3, 1};
    phaser::group group(p.join(), stays.size(), std::ref(queue));
    std::vector<int> steps;
    std::vector<task> tasks;
    stack_range stack;
    for (const int phases : stays) {
        ck_assert_int_eq(p.arrived_parties(), 0);
        tasks.push_back(run_in_group(group, phases, steps, stack));
    }
    ck_assert_int_eq(thrown_by([&] { group.leave(); }), PHASER_NOT_REGISTERED);
    for (int phase = 0; phase < 3; phase++) {
        ck_assert_int_eq(p.arrived_parties(), 1);
        ck_assert_int_eq(queue.drain(), 0);
        ck_assert(p.arrive() == phase);
        ck_assert_int_eq(queue.drain(), 1);
        for (std::size_t i = 0; i < stays.size(); i++)
            ck_assert_int_eq(steps[i], std::min(stays[i], phase + 1));
    }
    ck_assert_int_eq(p.registered_parties(), 1);
}
END_TEST

// _i is whether the phaser ends in the members' wait, or before it.
START_TEST(every_member_of_a_group_hears_of_termination)
{
    phaser::phaser p(1);
    phaser::group group(p.join(), 2, on_the_spot);
    std::optional<phaser::result> outcomes[2];
    if (!_i)
        p.terminate();
    const task first = await_once([&] { return group.async_next(); }, outcomes[0]);
    const task second = await_once([&] { return group.async_next(); }, outcomes[1]);
    p.terminate();
    ck_assert(outcomes[0] == PHASER_TERMINATED && outcomes[1] == PHASER_TERMINATED);
}
END_TEST

START_TEST(every_member_of_a_group_gets_an_exception_from_on_advance)
{
    phaser::phaser p(0, {.on_advance = [](int, int) -> bool {
                         throw std::system_error(PHASER_BUSY, phaser::category());
                     }});
    phaser::group group(p.join(), 2, on_the_spot);
    std::optional<phaser::result> outcome;
    const task first = await_once([&] { return group.async_next(); }, outcome);
    const task second = await_once([&] { return group.async_next(); }, outcome);
    ck_assert_int_eq(first.frame.promise().error, PHASER_BUSY);
    ck_assert_int_eq(second.frame.promise().error, PHASER_BUSY);
}
END_TEST

START_TEST(a_group_that_resumes_on_the_spot_does_not_grow_the_stack)
{
    constexpr std::size_t members = 300;
    phaser::phaser p(0);
    phaser::group group(p.join(), members, on_the_spot);
    std::vector<int> steps;
    std::vector<task> tasks;
    stack_range stack;
    while (tasks.size() < members)
        tasks.push_back(run_in_group(group, 50, steps, stack));
    ck_assert(steps == std::vector<int>(members, 50));
    ck_assert_uint_lt(stack.high - stack.low, 16384);
    ck_assert(p.is_terminated());
}
END_TEST

// _i is whether the first member abstains too.
START_TEST(a_group_abstains_if_all_its_members_do)
{
    phaser::phaser p;
    phaser::party other = p.join();
    phaser::group group(p.join(), 2, on_the_spot);
    std::optional<phaser::result> outcomes[2];
    const task first =
        await_once([&] { return _i ? group.async_abstain() : group.async_next(); }, outcomes[0]);
    const task second = await_once([&] { return group.async_abstain(); }, outcomes[1]);
    int value = 1;
    const int error = _i ? 0 : PHASER_MISMATCH;
    ASSERT_THROWS(error, other.allreduce(value, std::plus{}));
    ck_assert(first.frame.promise().error == error && second.frame.promise().error == error);
    ck_assert(!_i || (outcomes[0] == 1 && outcomes[1] == 1));
}
END_TEST

// _i is the member. The last of them awaits the phase for all.
START_TEST(a_waiting_member_may_be_destroyed_and_then_leave)
{
    phaser::phaser p(1);
    phaser::group group(p.join(), 3, on_the_spot);
    std::optional<phaser::result> outcomes[3];
    std::optional<task> tasks[3];
    for (int i = 0; i < 3; i++)
        tasks[i].emplace(await_once([&] { return group.async_abstain(); }, outcomes[i]));
    tasks[_i].reset();
    group.leave();
    p.arrive();
    for (int i = 0; i < 3; i++)
        ck_assert(i == _i ? !outcomes[i] : outcomes[i] == 1);
}
END_TEST

START_TEST(a_group_may_go_before_its_waiting_members)
{
    phaser::phaser p(1);
    auto group = std::make_unique<phaser::group<std::decay_t<decltype(on_the_spot)>>>(p.join(), 2,
                                                                                      on_the_spot);
    std::optional<phaser::result> outcome;
    const task first = await_once([&] { return group->async_next(); }, outcome);
    const task second = await_once([&] { return group->async_next(); }, outcome);
    group.reset();
    ck_assert(p.arrive_and_await() == 1 && !outcome);
}
END_TEST

START_TEST(an_exception_that_escapes_one_member_reaches_those_after_it)
{
    phaser::phaser p;
    phaser::group group(p.join(), 3, on_the_spot);
    std::optional<phaser::result> outcome;
    const careless thrower = throw_when_resumed(group);
    const task second = await_once([&] { return group.async_next(); }, outcome);
    const task last = await_once([&] { return group.async_next(); }, outcome);
    ck_assert_int_eq(second.frame.promise().error, PHASER_BUSY);
    ck_assert_int_eq(last.frame.promise().error, PHASER_BUSY);
    thrower.frame.destroy();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_group_is_one_party_whose_members_meet_and_leave_in_any_order);
    tcase_add_loop_test(tests, every_member_of_a_group_hears_of_termination, 0, 2);
    tcase_add_test(tests, every_member_of_a_group_gets_an_exception_from_on_advance);
    tcase_add_test(tests, a_group_that_resumes_on_the_spot_does_not_grow_the_stack);
    tcase_add_loop_test(tests, a_group_abstains_if_all_its_members_do, 0, 2);
    tcase_add_loop_test(tests, a_waiting_member_may_be_destroyed_and_then_leave, 0, 3);
    tcase_add_test(tests, a_group_may_go_before_its_waiting_members);
    tcase_add_test(tests, an_exception_that_escapes_one_member_reaches_those_after_it);
}
