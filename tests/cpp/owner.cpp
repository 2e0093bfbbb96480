// The owning types: lifetimes, callbacks, trees, reports and the error policy.
#include "common.hpp"

#include <memory>
#include <optional>
#include <stdexcept>

static_assert(std::is_nothrow_move_constructible_v<phaser::phaser> &&
              std::is_nothrow_move_assignable_v<phaser::phaser> &&
              !std::is_copy_constructible_v<phaser::phaser>);
static_assert(std::is_nothrow_move_constructible_v<phaser::party> &&
              std::is_nothrow_move_assignable_v<phaser::party> &&
              !std::is_copy_constructible_v<phaser::party>);

START_TEST(anonymous_calls_give_what_the_c_calls_give)
{
    phaser::phaser p(1);
    ck_assert(p.register_party() == 0 && p.bulk_register(3) == 0);
    ck_assert(p.arrive() == 0 && p.bulk_arrive(2) == 0 && p.arrive_and_deregister() == 0);
    ck_assert_int_eq(p.registered_parties(), 4);
    ck_assert_int_eq(p.arrived_parties(), 3);
    ck_assert_int_eq(p.unarrived_parties(), 1);
    bool elected = false;
    ck_assert(p.arrive_and_elect(elected) == 1 && elected);
    ck_assert(p.await(p.bulk_arrive(4)) == 2 && p.phase() == 2);
}
END_TEST

START_TEST(termination_is_a_result_and_misuse_is_thrown)
{
    ASSERT_THROWS(PHASER_INVALID, phaser::phaser(-1));
    ASSERT_THROWS(PHASER_TOO_MANY_PARTIES, phaser::phaser(PHASER_MAX_PARTIES + 1));
    phaser::phaser p;
    ASSERT_THROWS(PHASER_NOT_REGISTERED, p.arrive());
    phaser::party listener = p.join(PHASER_WAIT_ONLY);
    ASSERT_THROWS(PHASER_INVALID, listener.signal());
    p.terminate_with(7);
    ck_assert(p.is_terminated() && p.termination().code == 7);
    ck_assert(listener.wait().terminated() && p.await(p.arrive()).terminated());
    ck_assert(!p.arrive_and_await());
}
END_TEST

START_TEST(a_party_that_joins_too_late_reports_termination)
{
    phaser::phaser p;
    p.terminate();
    phaser::party late = p.join();
    int value = 0;
    ck_assert(!late && late.next().terminated() && late.phase().terminated());
    ck_assert(late.wait_for(std::chrono::hours(1)).terminated());
    ck_assert(late.allreduce(value, [value](int a, int) { return a + value; }).terminated());
}
END_TEST

START_TEST(an_exception_releases_the_peers_of_its_party)
{
    constexpr int THREADS = 4;
    auto made = phaser::create_tree(THREADS, {.fan_in = 2});
    std::atomic<int> rounds = 0;
    team(THREADS, [&](int index) {
        try {
            phaser::party me = std::move(made.parties[static_cast<std::size_t>(index)]);
            for (; me.next(); rounds++)
                if (me.phase() == 10 * (index + 1))
                    throw std::runtime_error("gave up");
        } catch (const std::runtime_error &) {
            rounds++;
        }
    });
    ck_assert_int_eq(rounds, 10 + 20 + 30 + 40);
    ck_assert_int_eq(made.root.termination().reason, PHASER_REASON_NO_PARTIES);
}
END_TEST

START_TEST(callbacks_last_until_the_last_party_or_child_goes)
{
    auto advances = std::make_shared<int>();
    std::optional<phaser::phaser> root(std::in_place, 0, [advances](int, int) {
        ++*advances;
        return false;
    });
    std::optional<phaser::phaser> child(std::in_place, 0, phaser::options{.parent = &*root});
    ck_assert(child->root().native_handle() == root->native_handle());
    ck_assert(child->parent().native_handle() == root->native_handle() && !root->parent());
    root.reset();
    phaser::party me = child->join();
    child.reset();
    ck_assert(me.next() == 1 && advances.use_count() == 2);
    me.leave();
    ck_assert(*advances == 2 && advances.use_count() == 1);
}
END_TEST

START_TEST(moving_transfers_and_assigning_leaves)
{
    phaser::phaser first(1, [](int phase, int) { return phase == 1; });
    phaser::party a = first.join();
    phaser::party b = first.join();
    phaser::phaser p = std::move(first);
    a = std::move(b);
    ck_assert_int_eq(p.registered_parties(), 2);
    // NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
    ASSERT_THROWS(PHASER_INVALID, b.next());
    ASSERT_THROWS(PHASER_INVALID, first.arrive());
    ASSERT_THROWS(PHASER_INVALID, phaser::phaser(0, {.parent = &first}));
    // NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
    ck_assert(p.arrive() == 0 && a.next() == 1);
    ck_assert(p.arrive() == 1 && a.next().terminated());
}
END_TEST

START_TEST(a_callback_that_throws_under_a_destructor_ends_the_phaser)
{
    phaser::phaser p(0, [](int, int) -> bool { throw std::runtime_error("diverged"); });
    static_cast<void>(p.join());
    ck_assert_int_eq(p.termination().reason, PHASER_REASON_EXCEPTION);
}
END_TEST

START_TEST(destroying_a_phaser_in_use_releases_its_waiters)
{
    std::atomic<bool> waiting = false;
    const auto note = [&] {
        waiting = true;
        return false;
    };
    std::optional<phaser::phaser> p(std::in_place, 2, phaser::options{.progress = note});
    phaser::result outcome = 0;
    std::thread waiter([&] { outcome = p->arrive_and_await(); });
    WAIT_UNTIL(waiting);
    p.reset();
    waiter.join();
    ck_assert(outcome.terminated());
}
END_TEST

START_TEST(options_reach_the_library)
{
    using phaser::options;
    for (const options &bad :
         {options{.name = std::string(PHASER_MAX_NAME + 1, 'x')},
          options{.spin = std::chrono::seconds(-1)}, options{.max_lead = -1},
          options{.on_peer_death = PHASER_DEATH_DEREGISTERS}, options{.persistent = true},
          options{.max_handles = 1}, options{.max_reduce_bytes = 1}})
        ASSERT_THROWS(PHASER_INVALID, phaser::phaser(0, bad));
}
END_TEST

START_TEST(a_tree_needs_domains_for_every_party)
{
    ASSERT_THROWS(PHASER_INVALID, phaser::create_tree(0));
    ASSERT_THROWS(PHASER_INVALID, phaser::create_tree(4, {.levels = 1, .domains = {0, 1}}));
    auto [root, parties] = phaser::create_tree(4, {.levels = 1, .domains = {0, 1, 0, 1}});
    parties[0].signal();
    parties[2].signal();
    ck_assert(root.registered_parties() == 2 && root.arrived_parties() == 1);
}
END_TEST

START_TEST(describe_gives_the_whole_report)
{
    phaser::phaser p(0, {.name = "solver"});
    phaser::party me = p.join();
    me.set_name(std::string(PHASER_MAX_NAME, 'n'));
    char expected[4096];
    ck_assert_int_gt(phaser_describe(p.native_handle(), expected, sizeof expected),
                     PHASER_MAX_NAME);
    ck_assert(p.describe() == expected && p.describe().find("solver") != std::string::npos);
}
END_TEST

START_TEST(statistics_have_a_row_for_each_party)
{
    auto [root, parties] = phaser::create_tree(2, {}, {.statistics = true});
    parties[1].set_name("late");
    parties[0].signal();
    parties[1].next();
    ck_assert_uint_eq(root.statistics().phases, 1);
    const auto rows = root.party_statistics();
    ck_assert_uint_eq(rows.size(), 2);
    for (const phaser_party_stats_t &row : rows)
        ck_assert_uint_eq(row.times_last, row.name == std::string("late"));
}
END_TEST

START_TEST(one_caller_is_elected_when_a_plain_arrival_is_last)
{
    constexpr int CALLERS = 3;
    phaser::phaser p(CALLERS + 1);
    std::atomic<int> winners = 0;
    team(CALLERS + 1, [&](int index) {
        bool elected = false;
        if (index < CALLERS) {
            p.arrive_and_elect(elected);
        } else {
            WAIT_UNTIL(p.arrived_parties() == CALLERS);
            p.arrive();
        }
        winners += elected;
    });
    ck_assert_int_eq(winners, 1);
}
END_TEST

START_TEST(a_child_that_goes_with_its_parties_ends_the_waits_for_them)
{
    phaser::phaser root(1);
    static_cast<void>(phaser::phaser(2, {.parent = &root}));
    ck_assert(root.arrive_and_await().terminated());
    ck_assert_int_eq(root.termination().reason, PHASER_REASON_ABANDONED);
}
END_TEST

START_TEST(a_callback_outlives_the_last_owner_that_it_destroys)
{
    static const void *volatile leaked;
    const auto state = std::make_shared<int>();
    std::optional<phaser::phaser> p;
    long owners_inside = 0;
    p.emplace(1, [&, state](int, int) {
        long &owners = owners_inside;
        const std::weak_ptr<int> watch = state;
        p.reset();
        owners = watch.use_count();
        return false;
    });
    leaked = p->native_handle(); // known to a leak checker
    p->arrive();
    ck_assert(leaked && owners_inside == 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, statistics_have_a_row_for_each_party);
    tcase_add_test(tests, anonymous_calls_give_what_the_c_calls_give);
    tcase_add_test(tests, termination_is_a_result_and_misuse_is_thrown);
    tcase_add_test(tests, a_party_that_joins_too_late_reports_termination);
    tcase_add_test(tests, an_exception_releases_the_peers_of_its_party);
    tcase_add_test(tests, callbacks_last_until_the_last_party_or_child_goes);
    tcase_add_test(tests, moving_transfers_and_assigning_leaves);
    tcase_add_test(tests, a_callback_that_throws_under_a_destructor_ends_the_phaser);
    tcase_add_test(tests, destroying_a_phaser_in_use_releases_its_waiters);
    tcase_add_test(tests, options_reach_the_library);
    tcase_add_test(tests, a_tree_needs_domains_for_every_party);
    tcase_add_test(tests, describe_gives_the_whole_report);
    tcase_add_test(tests, one_caller_is_elected_when_a_plain_arrival_is_last);
    tcase_add_test(tests, a_child_that_goes_with_its_parties_ends_the_waits_for_them);
    tcase_add_test(tests, a_callback_outlives_the_last_owner_that_it_destroys);
}
