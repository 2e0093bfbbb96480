// Typed reductions.
#include "common.hpp"

#include <array>
#include <cmath>
#include <memory>
#include <span>

namespace
{

// What two parties get from reducing `a` and `b`.
template <class T, class Op>
T reduced(T a, T b, const Op &op)
{
    phaser::phaser p;
    phaser::party first = p.join();
    phaser::party second = p.join();
    T out{};
    ck_assert(first.contribute(a, out, op) == 0);
    ck_assert(second.allreduce(b, op) == 1 && first.wait() == 1);
    ck_assert(out == b);
    return out;
}

template <class T>
void check_arithmetic()
{
    ck_assert(reduced<T>(6, 3, std::plus{}) == 9 && reduced<T>(6, 3, std::multiplies<T>{}) == 18);
    ck_assert(reduced<T>(T(-1), 3, std::ranges::min) == std::min<T>(T(-1), 3));
    ck_assert(reduced<T>(T(-1), 3, std::ranges::max) == std::max<T>(T(-1), 3));
}

int subtract(int a, int b)
{
    return a - b;
}

int add(int a, int b)
{
    return a + b;
}

// An operation with state, for whose copy there is never room.
struct uncopyable {
    uncopyable() = default;
    uncopyable(const uncopyable &)
    {
        throw std::system_error(PHASER_NO_MEMORY, phaser::category());
    }
    int operator()(int a, int b) const { return a + b + bias; }
    int bias = 0;
};

template <class Out>
concept can_contribute_to = requires(phaser::party me, std::vector<int> in)
{
    me.contribute(in, std::declval<Out>(), std::plus{});
};
static_assert(can_contribute_to<std::vector<int> &> && can_contribute_to<std::span<int>>);
static_assert(!can_contribute_to<std::vector<int>>);

} // namespace

START_TEST(standard_functors_work_on_every_arithmetic_type)
{
    check_arithmetic<int>();
    check_arithmetic<unsigned>();
    check_arithmetic<long long>();
    check_arithmetic<std::size_t>();
    check_arithmetic<float>();
    check_arithmetic<double>();
    check_arithmetic<short>();
    check_arithmetic<long double>();
    ck_assert(reduced(6, 3, std::bit_and{}) == 2 && reduced(6, 3, std::bit_or{}) == 7);
    ck_assert(reduced(6, 3, std::bit_xor{}) == 5 && reduced(6, 3, PHASER_LOGICAL_XOR) == 0);
    ck_assert(reduced(6, 0, std::logical_and{}) == 0 && reduced(6, 0, std::logical_or{}) == 1);
    ck_assert(!reduced(true, false, std::logical_and{}));
    ck_assert(reduced<std::complex<double>>({0, 1}, {0, 1}, std::multiplies{}) == -1.0);
}
END_TEST

START_TEST(a_standard_functor_meets_a_c_party_in_one_reduction)
{
    phaser::phaser p;
    phaser::party first = p.join();
    phaser::party second = p.join();
    double mine = 1;
    const double theirs = NAN;
    phaser_contribute(first.native_handle(), &theirs, nullptr, 1, PHASER_DOUBLE, PHASER_MAX);
    ck_assert(second.allreduce(mine, std::ranges::max) == 1 && std::isnan(mine));
}
END_TEST

START_TEST(a_users_operation_is_applied_in_the_order_of_joining)
{
    int base = 10;
    ck_assert_int_eq(reduced(6, 2, subtract), 4);
    ck_assert_int_eq(reduced(6, 2, [](int a, int) { return a; }), 6);
    ck_assert_int_eq(reduced(6, 2, [&base](int a, int b) { return a * base + b; }), 62);
    ck_assert(reduced(std::array{1, 2}, std::array{10, 20}, subtract) == (std::array{-9, -18}));
}
END_TEST

START_TEST(threads_reduce_ranges_on_a_tree)
{
    constexpr int THREADS = 5;
    constexpr std::size_t LENGTH = 20000; // long enough for waiters to help
    auto made = phaser::create_tree(THREADS, {.fan_in = 2});
    std::atomic<int> wrong = 0;
    team(THREADS, [&](int index) {
        phaser::party &me = made.parties[static_cast<std::size_t>(index)];
        for (int round = 0; round < 10; round++) {
            const std::vector<int> mine(LENGTH, index);
            std::vector<int> all(LENGTH + 1, -1);
            const auto biased = [bias = std::vector{round}](int a, int b) {
                return a + b + bias[0];
            };
            me.allreduce(mine, std::span(all).first(LENGTH), biased);
            wrong += std::count(all.begin(), all.end(), 10 + (THREADS - 1) * round) != LENGTH;
        }
    });
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_functor_outlives_its_party_until_its_phase_completes)
{
    phaser::phaser p;
    std::optional<phaser::phaser> child(std::in_place, 0, phaser::options{.parent = &p});
    phaser::party first = child->join();
    phaser::party second = p.join();
    const auto scaled = [](const std::shared_ptr<int> &scale) {
        return [scale](int a, int b) { return a * *scale + b; };
    };
    const auto ten = std::make_shared<int>(10);
    int value = 1;
    first.contribute(value, scaled(ten));
    first.leave();
    child.reset();
    ck_assert_int_eq(ten.use_count(), 2);
    ck_assert(second.allreduce(value, scaled(ten)) == 1 && value == 11);
    second.allreduce(value, scaled(nullptr));
    ck_assert_int_eq(ten.use_count(), 1);
}
END_TEST

START_TEST(on_advance_reads_the_result_and_may_end_on_it)
{
    phaser::phaser p(0, [&p](int, int) { return p.reduction<double>()[1] < 0.5; });
    phaser::party me = p.join();
    double values[] = {0, 1};
    ck_assert(me.allreduce(values, std::plus{}) == 1);
    ck_assert(me.allreduce(std::array{7.0, 0.25}, values, std::plus{}).terminated());
    ck_assert(values[0] == 7);
    ASSERT_THROWS(PHASER_INVALID, p.reduction<double>());
}
END_TEST

START_TEST(disagreements_are_thrown)
{
    phaser::phaser p;
    phaser::party first = p.join();
    phaser::party second = p.join();
    int one = 0;
    std::vector<int> two(2);
    ASSERT_THROWS(PHASER_INVALID, first.allreduce(two, one, std::plus{}));
    ck_assert_int_eq(p.arrived_parties(), 0);
    first.contribute(one, std::plus{});
    ASSERT_THROWS(PHASER_MISMATCH, second.allreduce(two, std::plus{}));
    ASSERT_THROWS(PHASER_MISMATCH, first.wait());
}
END_TEST

START_TEST(a_party_that_only_signals_fails_the_reduction_for_both)
{
    auto [root, parties] = phaser::create_tree(2);
    phaser::party &first = parties[0], &second = parties[1];
    int value = 5;
    first.contribute(value, std::plus{});
    ASSERT_THROWS(PHASER_MISMATCH, second.next());
    ASSERT_THROWS(PHASER_MISMATCH, first.wait());
    ck_assert(root.phase() == 1 && first.contributors() == 0 && value == 5);
}
END_TEST

START_TEST(a_party_may_abstain_and_all_learn_how_many_contributed)
{
    phaser_reduction_info_t info{};
    phaser::phaser p(0, [&](int phase, int) {
        if (phase == 0)
            info = p.reduction_info();
        return false;
    });
    phaser::party first = p.join(), second = p.join(), idle = p.join();
    double a = 1, b = 2;
    ck_assert(idle.abstain() == 0);
    ASSERT_THROWS(PHASER_INVALID, idle.abstain());
    first.contribute(a, std::ranges::max);
    ck_assert(second.allreduce(b, std::ranges::max) == 1 && first.wait() == 1 && idle.wait() == 1);
    ck_assert(a == 2 && first.contributors() == 2 && idle.contributors() == 2);
    ck_assert(info.contributors == 2 && info.abstainers == 1 && info.signallers == 0);
    ck_assert(info.size == sizeof a && info.type == PHASER_DOUBLE && info.op == PHASER_MAX);
    ASSERT_THROWS(PHASER_INVALID, p.reduction_info());
}
END_TEST

START_TEST(on_advance_can_describe_a_reduction_that_failed)
{
    int signallers = 0;
    phaser::phaser p(0, [&](int, int) {
        signallers += p.reduction_info().signallers;
        return false;
    });
    phaser::party first = p.join(), second = p.join();
    int value = 0;
    first.signal();
    ASSERT_THROWS(PHASER_MISMATCH, second.allreduce(value, std::plus{}));
    ck_assert_int_eq(signallers, 1);
}
END_TEST

START_TEST(on_advance_cannot_read_a_result_as_another_type)
{
    double read = 0;
    phaser::phaser p(0, [&](int phase, int) {
        if (phase == 0)
            ASSERT_THROWS(PHASER_INVALID, p.reduction<std::int64_t>());
        if (phase < 2) {
            ASSERT_THROWS(PHASER_INVALID, p.reduction<std::complex<double>>());
            read += p.reduction<double>()[0];
        }
        return false;
    });
    phaser::party me = p.join();
    double value = 7;
    me.allreduce(value, std::plus{});
    me.allreduce(value, std::minus{});
    ck_assert(read == 14);
}
END_TEST

START_TEST(two_functions_of_one_type_are_a_mismatch)
{
    phaser::phaser p;
    phaser::party first = p.join(), second = p.join();
    int value = 1;
    first.contribute(value, add);
    ASSERT_THROWS(PHASER_MISMATCH, second.allreduce(value, subtract));
    ASSERT_THROWS(PHASER_MISMATCH, first.wait());
    first.contribute(value, subtract);
    ck_assert(second.allreduce(value, subtract) == 2 && value == 0);
}
END_TEST

START_TEST(an_operation_that_cannot_be_copied_fails_the_reduction_for_all)
{
    phaser::phaser p;
    phaser::party first = p.join(), second = p.join();
    int value = 1;
    second.contribute(value, std::plus{});
    ASSERT_THROWS(PHASER_NO_MEMORY, first.allreduce(value, uncopyable{}));
    first.leave();
    ASSERT_THROWS(PHASER_MISMATCH, second.wait());
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, standard_functors_work_on_every_arithmetic_type);
    tcase_add_test(tests, a_standard_functor_meets_a_c_party_in_one_reduction);
    tcase_add_test(tests, a_users_operation_is_applied_in_the_order_of_joining);
    tcase_add_test(tests, threads_reduce_ranges_on_a_tree);
    tcase_add_test(tests, a_functor_outlives_its_party_until_its_phase_completes);
    tcase_add_test(tests, on_advance_reads_the_result_and_may_end_on_it);
    tcase_add_test(tests, disagreements_are_thrown);
    tcase_add_test(tests, a_party_that_only_signals_fails_the_reduction_for_both);
    tcase_add_test(tests, a_party_may_abstain_and_all_learn_how_many_contributed);
    tcase_add_test(tests, on_advance_can_describe_a_reduction_that_failed);
    tcase_add_test(tests, on_advance_cannot_read_a_result_as_another_type);
    tcase_add_test(tests, two_functions_of_one_type_are_a_mismatch);
    tcase_add_test(tests, an_operation_that_cannot_be_copied_fails_the_reduction_for_all);
}
