// What the C++ tests share.
#ifndef CPP_COMMON_HPP
#define CPP_COMMON_HPP

#include <phaser.hpp>

#include <atomic>
#include <complex> // before Check, whose fail() macro breaks the stream headers
#include <thread>
#include <vector>

#include "support/test.h"

// Runs body(0) ... body(threads - 1), each on its own thread, to the end.
template <class Body>
void team(int threads, Body body)
{
    run_team(
        threads, [](int index, void *context) { (*static_cast<Body *>(context))(index); }, &body);
}

// The libphaser code that `action` throws, or 0.
template <class Action>
int thrown_by(Action action)
{
    try {
        static_cast<void>(action());
    } catch (const std::system_error &error) {
        ck_assert(error.code().category() == phaser::category());
        ck_assert_str_eq(error.what(), phaser_strerror(error.code().value()));
        return error.code().value();
    }
    return 0;
}

#define ASSERT_THROWS(code, ...) ck_assert_int_eq(thrown_by([&] { return __VA_ARGS__; }), code)

#endif
