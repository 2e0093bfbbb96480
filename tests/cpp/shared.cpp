// Phasers that processes share.
#include "common.hpp"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(the_death_of_a_peer_is_a_termination)
{
    const std::string name = "phaser-test-cpp-" + std::to_string(getpid());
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

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_death_of_a_peer_is_a_termination);
    tcase_add_test(tests, a_failed_system_call_is_thrown_with_its_errno);
    tcase_add_test(tests, a_placed_phaser_can_be_attached_but_not_awaited);
}
