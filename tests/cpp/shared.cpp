// Phasers that processes share.
#include "common.hpp"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

using namespace std::chrono_literals;

static std::string unique_name()
{
    return "phaser-test-cpp-" + std::to_string(getpid());
}

START_TEST(the_death_of_a_peer_is_a_termination)
{
    const std::string name = unique_name();
    phaser::phaser p = phaser::phaser::open(name, 0, {.max_reduce_bytes = 64});
    phaser::party me = p.join();
    const pid_t child = fork();
    if (child == 0) {
        phaser::party peer = phaser::phaser::open(name, 0).join();
        int value = 2;
        peer.allreduce(value, std::plus{});
        raise(SIGKILL);
    }
    WAIT_UNTIL(p.registered_parties() == 2);
    phaser::phaser::unlink(name);
    int value = 1;
    ck_assert(me.allreduce(value, std::plus{}) == 1 && value == 3);
    const phaser::result outcome = me.next();
    ck_assert(outcome.terminated() && outcome == PHASER_PEER_DIED);
    ck_assert(p.dead_peers() == std::vector{child});
    ck_assert_int_eq(waitpid(child, nullptr, 0), child);
}
END_TEST

START_TEST(a_failed_system_call_is_thrown_with_its_errno)
{
    std::error_code thrown;
    try {
        phaser::phaser::unlink("phaser-test-cpp-absent-" + std::to_string(getpid()));
    } catch (const std::system_error &error) {
        thrown = error.code();
    }
    ck_assert(thrown == std::errc::no_such_file_or_directory);
}
END_TEST

START_TEST(a_placed_phaser_can_be_attached_but_not_awaited)
{
    const phaser::options small{.max_handles = 2};
    ASSERT_THROWS(PHASER_INVALID, phaser::phaser::memory_size({.max_handles = -1}));
    std::vector<char> memory(phaser::phaser::memory_size(small));
    phaser::phaser first = phaser::phaser::place(memory.data(), memory.size(), 2, small);
    phaser::phaser second = phaser::phaser::attach(memory.data(), memory.size());
    ck_assert(first.arrive() == 0 && second.arrive_and_await() == 1);
    auto awaited = first.async_await(1, [](std::coroutine_handle<>) {});
    ASSERT_THROWS(PHASER_UNSUPPORTED, awaited.await_suspend(std::noop_coroutine()));
}
END_TEST

START_TEST(a_team_forms_in_one_call_and_combines_by_rank)
{
    const std::string name = unique_name();
    const double terms[] = {1e100, -1e100, 1}; // in any other order, the 1 is lost
    std::atomic<int> right = 0;
    team(3, [&](int index) {
        const int rank = 2 - index;
        auto [outcome, root, me, absent] =
            rank == 0   ? phaser::open_team(name, rank, 3)
            : rank == 1 ? phaser::open_team(name, rank, 3, 1h)
                        : phaser::open_team(name, rank, 3, std::chrono::sys_days::max());
        double sum = terms[rank];
        right += outcome == 0 && absent.empty() && root.phase() == 0 &&
                 me.allreduce(sum, std::plus{}) == 1 && sum == 1;
    });
    ck_assert_int_eq(right, 3);
}
END_TEST

START_TEST(a_team_that_times_out_names_the_ranks_that_never_came)
{
    const auto start = std::chrono::steady_clock::now();
    phaser::process_team late = phaser::open_team(unique_name(), 1, 4, 2ms, {.name = "late"});
    ck_assert(std::chrono::steady_clock::now() - start >= 2ms);
    ck_assert(late.outcome.timed_out() && late.absent == (std::vector{0, 2, 3}));
    ck_assert(!late.root && !late.me && late.me.next().timed_out());
    ASSERT_THROWS(PHASER_INVALID, phaser::open_team(unique_name(), 4, 4));
    ASSERT_THROWS(PHASER_INVALID, phaser::open_team(unique_name(), 0, -1));
}
END_TEST

START_TEST(only_a_persistent_phaser_outlives_its_processes)
{
    const std::string name = unique_name();
    ck_assert(phaser::phaser::open(name, 1, {.persistent = _i == 1}).arrive() == 0);
    const phaser::phaser again = phaser::phaser::open(name, 1);
    phaser::phaser::unlink(name);
    ck_assert_int_eq(again.phase().phase(), _i);
}
END_TEST

START_TEST(a_contribution_without_room_fails_the_reduction_for_all)
{
    phaser::phaser p = phaser::phaser::open(unique_name(), 0, {.max_reduce_bytes = 64});
    phaser::phaser::unlink(unique_name());
    phaser::party big = p.join(), idle = p.join();
    std::vector<double> values(1000);
    ck_assert(big.contribute(values, std::plus{}) == 0 && idle.abstain() == 0);
    ASSERT_THROWS(PHASER_SEGMENT_FULL, idle.wait());
    ASSERT_THROWS(PHASER_SEGMENT_FULL, big.wait());
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_death_of_a_peer_is_a_termination);
    tcase_add_test(tests, a_failed_system_call_is_thrown_with_its_errno);
    tcase_add_test(tests, a_placed_phaser_can_be_attached_but_not_awaited);
    tcase_add_test(tests, a_team_forms_in_one_call_and_combines_by_rank);
    tcase_add_test(tests, a_team_that_times_out_names_the_ranks_that_never_came);
    tcase_add_loop_test(tests, only_a_persistent_phaser_outlives_its_processes, 0, 2);
    tcase_add_test(tests, a_contribution_without_room_fails_the_reduction_for_all);
}
