// phaser::barrier against [thread.barrier.class].
#include "common.hpp"

#include <climits>
#include <memory>
#include <stdexcept>

namespace
{

using plain = phaser::barrier<>;
using token = plain::arrival_token;

static_assert(!std::is_copy_constructible_v<plain> && !std::is_move_constructible_v<plain>);
static_assert(!std::is_copy_assignable_v<plain> && !std::is_convertible_v<std::ptrdiff_t, plain>);
static_assert(std::is_move_constructible_v<token> && std::is_move_assignable_v<token>);
static_assert(noexcept(plain::max()) && std::is_same_v<decltype(plain::max()), std::ptrdiff_t>);
static_assert(plain::max() >= INT_MAX);
static_assert(std::is_same_v<decltype(phaser::barrier(1)), plain>);
static_assert(std::is_same_v<decltype(&plain::wait), void (plain::*)(token &&) const>);

constexpr int THREADS = 4;
constexpr int ROUNDS = 200;
// Each loop test runs with a count that one phaser holds, and with counts that need several.
constexpr std::ptrdiff_t COUNTS[] = {THREADS + 1, PHASER_MAX_PARTIES, PHASER_MAX_PARTIES + 1,
                                     1000003};

struct counter {
    int *calls;
    void operator()() const noexcept { ++*calls; }
};

int static_completions;
constinit phaser::barrier static_barrier(THREADS, counter{&static_completions});

} // namespace

START_TEST(completion_runs_once_a_phase_between_arrivals_and_returns)
{
    const std::ptrdiff_t surplus = COUNTS[_i] - THREADS;
    int written[THREADS] = {};
    int sum = 0;
    std::atomic<int> wrong = 0;
    phaser::barrier sync(COUNTS[_i], [&]() noexcept {
        for (int value : written)
            sum += value;
    });
    team(THREADS, [&](int me) {
        for (int round = 1; round <= ROUNDS; round++) {
            written[me] = round;
            if (me == round % THREADS)
                sync.wait(sync.arrive(surplus + 1));
            else
                sync.arrive_and_wait();
            wrong += sum != THREADS * round * (round + 1) / 2;
        }
    });
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(rival_bulk_arrivals_add_up_exactly)
{
    constexpr int PIECES = 50;
    constexpr std::ptrdiff_t PIECE = 1237;
    int completions = 0;
    std::atomic<int> wrong = 0;
    phaser::barrier sync(PIECE * PIECES * THREADS, counter{&completions});
    team(THREADS, [&](int) {
        for (int round = 1; round <= ROUNDS; round++) {
            auto last = sync.arrive(PIECE);
            for (int piece = 1; piece < PIECES; piece++)
                last = sync.arrive(PIECE);
            sync.wait(std::move(last));
            wrong += completions != round;
        }
    });
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_drop_counts_now_and_lowers_later_phases)
{
    int completions = 0;
    phaser::barrier sync(COUNTS[_i], counter{&completions});
    for (int phase = 0; phase < 3; phase++) {
        auto arrival = sync.arrive(COUNTS[_i] - phase - 1);
        ck_assert_int_eq(completions, phase);
        sync.arrive_and_drop();
        ck_assert_int_eq(completions, phase + 1);
        sync.wait(std::move(arrival));
    }
}
END_TEST

START_TEST(completion_runs_when_the_last_party_drops)
{
    const std::ptrdiff_t count = _i ? PHASER_MAX_PARTIES + 2 : 2;
    int completions = 0;
    phaser::barrier sync(count, counter{&completions});
    for (std::ptrdiff_t left = count; left > 1; left--)
        sync.arrive_and_drop();
    sync.arrive_and_wait();
    ck_assert_int_eq(completions, 1);
    sync.arrive_and_drop();
    ck_assert_int_eq(completions, 2);
    ASSERT_THROWS(PHASER_NOT_REGISTERED, sync.arrive());
}
END_TEST

START_TEST(a_token_of_the_phase_before_outlasts_the_last_drop)
{
    plain sync(1);
    token arrival = sync.arrive();
    sync.arrive_and_drop();
    ASSERT_THROWS(0, std::as_const(sync).wait(std::move(arrival)));
}
END_TEST

START_TEST(a_count_of_zero_never_completes)
{
    int completions = 0;
    {
        phaser::barrier sync(0, counter{&completions});
        ASSERT_THROWS(PHASER_NOT_REGISTERED, sync.arrive_and_wait());
    }
    ck_assert_int_eq(completions, 0);
}
END_TEST

START_TEST(broken_preconditions_throw_and_change_nothing)
{
    ASSERT_THROWS(PHASER_INVALID, plain(-1));
    ASSERT_THROWS(PHASER_TOO_MANY_PARTIES, plain(plain::max() + 1));
    int completions = 0;
    phaser::barrier sync(2, counter{&completions});
    ASSERT_THROWS(PHASER_INVALID, sync.arrive(0));
    ASSERT_THROWS(PHASER_NOT_REGISTERED, sync.arrive(3));
    ASSERT_THROWS(PHASER_NOT_REGISTERED, sync.arrive((std::ptrdiff_t{1} << 32) + 1));
    sync.wait(sync.arrive(2));
    ck_assert_int_eq(completions, 1);
}
END_TEST

START_TEST(a_completion_may_be_move_only_and_keep_state)
{
    int seen = 0;
    phaser::barrier sync(1, [&seen, calls = std::make_unique<int>(), step = 0]() mutable {
        seen = *calls += ++step;
    });
    sync.arrive_and_wait();
    sync.arrive_and_wait();
    ck_assert_int_eq(seen, 3);
}
END_TEST

START_TEST(a_completion_that_throws_strands_nobody)
{
    phaser::barrier sync(THREADS, [] { throw std::domain_error("diverged"); });
    std::atomic<int> originals = 0;
    std::atomic<int> terminations = 0;
    team(THREADS, [&](int) {
        try {
            terminations += thrown_by([&] { sync.arrive_and_wait(); }) == PHASER_TERMINATED;
        } catch (const std::domain_error &) {
            originals++;
        }
    });
    ck_assert_int_eq(originals, 1);
    ck_assert_int_eq(terminations, THREADS - 1);
}
END_TEST

START_TEST(rival_first_uses_of_a_constant_initialised_barrier_meet)
{
    std::atomic<int> ready = 0;
    team(THREADS, [&](int) {
        ready++;
        WAIT_UNTIL(ready == THREADS);
        static_barrier.arrive_and_wait();
    });
    ck_assert_int_eq(static_completions, 1);
}
END_TEST

START_TEST(the_first_to_return_may_destroy_it)
{
    int completions = 0;
    std::vector<phaser::barrier<counter> *> barriers;
    std::vector<std::atomic<bool>> claimed(ROUNDS);
    for (int round = 0; round < ROUNDS; round++) {
        barriers.push_back(new phaser::barrier(COUNTS[_i], counter{&completions}));
        static_cast<void>(barriers.back()->arrive(COUNTS[_i] - THREADS));
    }
    team(THREADS, [&](int) {
        for (std::size_t round = 0; round < ROUNDS; round++) {
            barriers[round]->arrive_and_wait();
            if (!claimed[round].exchange(true))
                delete barriers[round];
        }
    });
    ck_assert_int_eq(completions, ROUNDS);
}
END_TEST

void add_tests(TCase *tests)
{
    constexpr int counts = std::size(COUNTS);
    tcase_add_loop_test(tests, completion_runs_once_a_phase_between_arrivals_and_returns, 0,
                        counts);
    tcase_add_test(tests, rival_bulk_arrivals_add_up_exactly);
    tcase_add_loop_test(tests, a_drop_counts_now_and_lowers_later_phases, 0, counts);
    tcase_add_loop_test(tests, completion_runs_when_the_last_party_drops, 0, 2);
    tcase_add_test(tests, a_token_of_the_phase_before_outlasts_the_last_drop);
    tcase_add_test(tests, a_count_of_zero_never_completes);
    tcase_add_test(tests, broken_preconditions_throw_and_change_nothing);
    tcase_add_test(tests, a_completion_may_be_move_only_and_keep_state);
    tcase_add_test(tests, a_completion_that_throws_strands_nobody);
    tcase_add_test(tests, rival_first_uses_of_a_constant_initialised_barrier_meet);
    tcase_add_loop_test(tests, the_first_to_return_may_destroy_it, 0, counts);
}
