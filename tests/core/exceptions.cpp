// C++ exceptions that leave the user's callbacks: they propagate, and nobody hangs.
#include <atomic>
#include <thread>
#include <vector>

#include "core/fixture.h" // last: Check defines a macro named fail

namespace
{

struct failure {
};

template <typename Call>
bool throws(Call call)
{
    try {
        call();
    } catch (const failure &) {
        return true;
    }
    return false;
}

phaser_t *with_throwing_advance(int parties)
{
    phaser_options_t options{};
    options.on_advance = [](int, int, void *) -> bool { throw failure{}; };
    return new_phaser(parties, &options);
}

// The hook throws on the threads that ask for it.
thread_local bool progress_throws = false;

phaser_t *with_throwing_progress(int parties)
{
    phaser_options_t options{};
    options.progress = [](void *) { return progress_throws ? throw failure{} : false; };
    return new_phaser(parties, &options);
}

void throwing_notice(int, void *)
{
    throw failure{};
}

// Large enough for waiters to help with.
constexpr int many = 1 << 19;

} // namespace

START_TEST(an_exception_from_on_advance_terminates_and_propagates)
{
    phaser_t *root = with_throwing_advance(1);
    phaser_t *child = new_child(root, 1);
    tally notice{};
    ck_assert_int_eq(phaser_notify(root, 0, count_notice, &notice, nullptr), 0);
    call *waiter = start_call(phaser_arrive_and_await, root);
    wait_for_sleeper(root, 0);
    ck_assert(throws([&] { phaser_arrive_and_await(child); }));
    ck_assert_int_eq(finish_call(waiter), PHASER_TERMINATED);
    ck_assert(notice.calls == 1 && notice.result == PHASER_TERMINATED);
    ASSERT_ENDED(root, PHASER_REASON_EXCEPTION, 0);
    destroy(child);
    destroy(root);
}

// _i chooses the call.
START_TEST(an_exception_from_on_advance_passes_through_the_calls_on_handles)
{
    int (*const calls[])(phaser_party_t *) = {phaser_signal, phaser_next, phaser_leave};
    phaser_t *root = with_throwing_advance(0);
    phaser_t *child = new_child(root, 0);
    phaser_party_t *party = new_party(child, PHASER_SIGNAL_WAIT);
    ck_assert(throws([&] { calls[_i](party); }));
    ASSERT_ENDED(root, PHASER_REASON_EXCEPTION, 0);
    if (calls[_i] != phaser_leave)
        ck_assert_int_eq(phaser_wait(party), PHASER_TERMINATED);
    destroy(child);
    destroy(root);
}

// _i is whether the array is large.
START_TEST(an_exception_from_a_reducer_terminates_and_leaves_the_output_alone)
{
    const phaser_reducer_t reducer{1, [](void *, const void *, int, void *) { throw failure{}; },
                                   nullptr};
    phaser_t *p = new_root(0);
    std::atomic<int> thrown{0};
    auto contribute = [&](phaser_party_t *party) {
        std::vector<char> data(_i ? many : 1, 'a');
        std::vector<char> out(data.size(), 'b');
        thrown += throws([&] {
            REQUIRE(phaser_allreduce_with(party, data.data(), out.data(), int(data.size()),
                                          &reducer) == PHASER_TERMINATED);
        });
        REQUIRE(out.front() == 'b' && out.back() == 'b');
    };
    phaser_party_t *own = new_party(p, PHASER_SIGNAL_WAIT);
    std::thread peer(contribute, new_party(p, PHASER_SIGNAL_WAIT));
    contribute(own);
    peer.join();
    ck_assert_int_ge(thrown, 1);
    ASSERT_ENDED(p, PHASER_REASON_EXCEPTION, 0);
    destroy(p);
}

START_TEST(an_exception_from_progress_ends_the_wait_and_the_arrival_counts)
{
    phaser_t *p = with_throwing_progress(2);
    phaser_party_t *party = new_party(p, PHASER_SIGNAL_WAIT);
    progress_throws = true;
    ck_assert(throws([&] { phaser_arrive_and_await(p); }));
    ck_assert(throws([&] { phaser_next(party); }));
    ASSERT_COUNTS(p, 0, 3, 1);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    ck_assert_int_eq(phaser_wait(party), 1);
    destroy(p);
}

START_TEST(an_exception_from_progress_lets_go_of_the_token)
{
    phaser_options_t options{};
    options.context = &options.parent;
    options.progress = [](void *context) {
        return count_nodes(*static_cast<phaser_t **>(context), 0) ? throw failure{} : false;
    };
    phaser_t *p = options.parent = new_phaser(1, &options);
    phaser_cancel_t *token = new_token();
    ck_assert(throws([&] { phaser_await_until(p, 0, nullptr, token); }));
    ck_assert_int_eq(phaser_cancel_destroy(token), 0);
    ck_assert_int_eq(phaser_arrive_and_await(p), 1);
    destroy(p);
}

// A leak would show under a sanitizer, and a child that stayed would keep the notice from firing.
START_TEST(an_exception_from_progress_undoes_a_join_or_a_create_that_waits)
{
    advance_hold hold{};
    phaser_options_t options{};
    options.on_advance = hold_advance;
    options.context = &hold;
    options.progress = [](void *) -> bool { throw failure{}; };
    phaser_t *root = new_phaser(1, &options);
    options = {};
    phaser_t *child = options.parent = new_child(root, 0);
    begin_held_advance(root, &hold);
    phaser_party_t *party = nullptr;
    phaser_t *made = nullptr;
    ck_assert(throws([&] { phaser_join(child, PHASER_SIGNAL_WAIT, &party); }));
    ck_assert(throws([&] { phaser_create(&made, 1, &options); }));
    release_advance(&hold);
    ASSERT_COUNTS(root, 1, 1, 1);
    ASSERT_COUNTS(child, 1, 0, 0);
    tally notice{};
    ck_assert_int_eq(phaser_notify(root, 1, count_notice, &notice, nullptr), 0);
    destroy(child);
    destroy(root);
    ck_assert_int_eq(notice.calls, 1);
}

START_TEST(an_exception_from_a_notice_propagates_and_the_others_still_fire)
{
    phaser_t *p = new_root(1);
    tally later{};
    phaser_notice_t *thrower = nullptr;
    ck_assert_int_eq(phaser_notify(p, 0, throwing_notice, nullptr, &thrower), 0);
    ck_assert_int_eq(phaser_notify(p, 0, count_notice, &later, nullptr), 0);
    ck_assert(throws([&] { phaser_arrive(p); }));
    ck_assert(later.calls == 1 && later.result == 1);
    ck_assert_int_eq(phaser_notice_withdraw(thrower), 1);
    ck_assert(throws([&] { phaser_notify(p, 0, throwing_notice, nullptr, nullptr); }));
    ck_assert_int_eq(phaser_notify(p, 1, count_notice, &later, nullptr), 0);
    ck_assert_int_eq(phaser_arrive_and_await(p), 2);
    ck_assert_int_eq(later.calls, 2);
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_exception_from_on_advance_terminates_and_propagates);
    tcase_add_loop_test(tests, an_exception_from_on_advance_passes_through_the_calls_on_handles, 0,
                        3);
    tcase_add_loop_test(tests, an_exception_from_a_reducer_terminates_and_leaves_the_output_alone,
                        0, 2);
    tcase_add_test(tests, an_exception_from_progress_ends_the_wait_and_the_arrival_counts);
    tcase_add_test(tests, an_exception_from_progress_lets_go_of_the_token);
    tcase_add_test(tests, an_exception_from_progress_undoes_a_join_or_a_create_that_waits);
    tcase_add_test(tests, an_exception_from_a_notice_propagates_and_the_others_still_fire);
}
