// A child of fork() that takes no part runs the destructors of what it inherits.
#include "tasks.hpp"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

// Runs `destructors` in a child. It ends by exec, so that no leak checker blames it for the threads
// that it did not inherit.
template <class Action>
void in_child(Action destructors)
{
    constexpr unsigned HANG_SECONDS = 20;
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(HANG_SECONDS);
        destructors();
        execlp("true", "true", nullptr);
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

phaser::phaser open_shared(int parties, phaser::options settings = {})
{
    const std::string name = "phaser-test-cpp-fork-" + std::to_string(getpid());
    phaser::phaser p = phaser::phaser::open(name, parties, std::move(settings));
    phaser::phaser::unlink(name);
    return p;
}

// Keeps the first thread that calls stay() there, until release().
struct trap {
    std::atomic<bool> caught = false, released = false;
    bool stay()
    {
        caught = true;
        WAIT_UNTIL(released);
        return false;
    }
    void release() { released = true; }
};

} // namespace

START_TEST(the_parties_of_a_shared_phaser_stay_the_parents)
{
    std::optional p = open_shared(1);
    std::optional me = p->join();
    std::optional<phaser::group<std::decay_t<decltype(on_the_spot)>>> group(
        std::in_place, p->join(), 1, on_the_spot);
    in_child([&] {
        me.reset();
        group.reset();
        p.reset();
    });
    ck_assert(p->registered_parties() == 3 && p->arrived_parties() == 0);
    group->leave();
    ck_assert(p->arrive() == 0 && me->next() == 1);
}
END_TEST

START_TEST(a_party_that_the_child_has_used_leaves_with_it)
{
    std::optional p = open_shared(0);
    std::optional theirs = p->join();
    phaser::party mine = p->join();
    in_child([&] {
        theirs->signal();
        theirs.reset();
        mine = {};
        p.reset();
    });
    ck_assert(mine.next() == 1 && mine.next() == 2);
}
END_TEST

START_TEST(a_child_that_cannot_take_a_party_over_keeps_it)
{
    phaser::phaser p = open_shared(1);
    phaser::party me = p.join();
    in_child([&] {
        rlimit files{};
        getrlimit(RLIMIT_NOFILE, &files);
        const rlimit none{0, files.rlim_max};
        bool refused = false;
        // UBSan needs descriptors to check a type that it has not met.
        ck_assert(std::system_error(EMFILE, std::system_category()).code());
        setrlimit(RLIMIT_NOFILE, &none);
        try {
            me.leave();
        } catch (const std::system_error &) {
            refused = true;
        }
        setrlimit(RLIMIT_NOFILE, &files);
        if (!refused || !me)
            _exit(EXIT_FAILURE);
        me.leave();
        p = phaser::phaser();
    });
    ck_assert(p.arrive_and_await() == 1);
}
END_TEST

// _i is whether the parent's thread is in a progress hook at the fork, or asleep.
START_TEST(a_shared_phaser_on_which_the_parent_is_blocked_goes_on)
{
    trap hook;
    phaser::options settings;
    if (_i)
        settings.progress = [&] { return hook.stay(); };
    std::optional p = open_shared(2, std::move(settings));
    phaser::result outcome = 0;
    std::thread waiter([&] { outcome = p->arrive_and_await(); });
    WAIT_UNTIL(_i ? hook.caught.load() : p->arrived_parties() == 1);
    in_child([&] { p.reset(); });
    hook.release();
    ck_assert(p->arrive() == 0);
    waiter.join();
    ck_assert(outcome == 1);
}
END_TEST

// _i is whether the child's party would complete the phase, or its phaser would end it.
START_TEST(the_parents_eventfd_is_not_posted)
{
    std::optional<phaser::phaser> p(std::in_place, _i ? 0 : 1);
    std::optional me = p->join();
    const int fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    ck_assert_int_eq(phaser_notify_fd(p->native_handle(), 0, fd, nullptr), 0);
    in_child([&] {
        me.reset();
        p.reset();
    });
    eventfd_t posts = 0;
    ck_assert_int_eq(eventfd_read(fd, &posts), -1);
    p->terminate();
    ck_assert(eventfd_read(fd, &posts) == 0 && posts == 1);
    close(fd);
}
END_TEST

START_TEST(a_coroutine_whose_executor_was_running_can_be_destroyed)
{
    trap executor;
    std::optional<phaser::phaser> p(std::in_place, 1);
    std::optional<phaser::result> outcome;
    std::optional waiter = await_once(
        [&] { return p->async_await(0, [&](std::coroutine_handle<>) { executor.stay(); }); },
        outcome);
    std::thread arriver([&] { p->arrive(); });
    WAIT_UNTIL(executor.caught);
    in_child([&] {
        waiter.reset();
        p.reset();
    });
    executor.release();
    arriver.join();
}
END_TEST

START_TEST(a_barrier_whose_completion_was_running_can_be_destroyed)
{
    trap completion;
    const auto complete = [&]() noexcept { completion.stay(); };
    std::optional<phaser::barrier<decltype(complete)>> sync(std::in_place, 2, complete);
    std::thread first([&] { sync->arrive_and_wait(); });
    std::thread second([&] { sync->arrive_and_wait(); });
    WAIT_UNTIL(completion.caught);
    in_child([&] { sync.reset(); });
    completion.release();
    first.join();
    second.join();
}
END_TEST

START_TEST(a_party_whose_phase_was_advancing_can_be_destroyed)
{
    trap on_advance;
    std::optional<phaser::phaser> p(std::in_place, 1, [&](int, int) { return on_advance.stay(); });
    std::optional me = p->join();
    me->signal();
    std::thread last([&] { p->arrive(); });
    WAIT_UNTIL(on_advance.caught);
    in_child([&] {
        on_advance.release();
        me.reset();
        p.reset();
    });
    on_advance.release();
    last.join();
}
END_TEST

START_TEST(a_party_and_its_phaser_can_be_destroyed_whatever_other_threads_were_doing)
{
    constexpr int FORKS = 40;
    std::optional<phaser::phaser> p(std::in_place);
    std::optional me = p->join();
    phaser_t *native = p->native_handle();
    std::atomic<int> rounds = 0;
    const std::jthread churn([&](const std::stop_token &stop) {
        for (phaser_party_t *other = nullptr; !stop.stop_requested(); rounds++)
            if (phaser_join(native, PHASER_SIGNAL_WAIT, &other) >= 0)
                phaser_leave(other);
    });
    for (int i = 0; i < FORKS; i++) {
        const int before = rounds;
        WAIT_UNTIL(rounds > before);
        in_child([&] {
            me.reset();
            p.reset();
        });
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_parties_of_a_shared_phaser_stay_the_parents);
    tcase_add_test(tests, a_party_that_the_child_has_used_leaves_with_it);
    tcase_add_test(tests, a_child_that_cannot_take_a_party_over_keeps_it);
    tcase_add_loop_test(tests, a_shared_phaser_on_which_the_parent_is_blocked_goes_on, 0, 2);
    tcase_add_loop_test(tests, the_parents_eventfd_is_not_posted, 0, 2);
    tcase_add_test(tests, a_coroutine_whose_executor_was_running_can_be_destroyed);
    tcase_add_test(tests, a_barrier_whose_completion_was_running_can_be_destroyed);
    tcase_add_test(tests, a_party_whose_phase_was_advancing_can_be_destroyed);
    tcase_add_test(tests,
                   a_party_and_its_phaser_can_be_destroyed_whatever_other_threads_were_doing);
}
