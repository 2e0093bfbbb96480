// Exact sums. party::allreduce() and party::contribute() merge them, or ranges of them, with
// std::plus{}.
#ifndef PHASER_SUM_HPP
#define PHASER_SUM_HPP

#include <phaser/party.hpp>
#include <phaser/sum.h>

#include <span>

namespace phaser
{

// A phaser_sum_t, which starts empty.
class exact_sum
{
public:
    exact_sum &add(std::span<const double> values)
    {
        return done(phaser_sum_add(&sum_, values.data(), values.size()));
    }
    exact_sum &add(std::span<const float> values)
    {
        return done(phaser_sum_add_floats(&sum_, values.data(), values.size()));
    }

    // These throw PHASER_INVALID if the lengths differ.
    exact_sum &add_products(std::span<const double> x, std::span<const double> y)
    {
        return done(x.size() == y.size()
                        ? phaser_sum_add_products(&sum_, x.data(), y.data(), x.size())
                        : PHASER_INVALID);
    }
    exact_sum &add_products(std::span<const float> x, std::span<const float> y)
    {
        return done(x.size() == y.size()
                        ? phaser_sum_add_float_products(&sum_, x.data(), y.data(), x.size())
                        : PHASER_INVALID);
    }

    exact_sum &operator+=(double value) { return done(phaser_sum_add(&sum_, &value, 1)); }
    exact_sum &operator+=(const exact_sum &other)
    {
        return done(phaser_sum_merge(&sum_, &other.sum_));
    }
    friend exact_sum operator+(exact_sum a, const exact_sum &b) { return a += b; }

    double value() const noexcept { return phaser_sum_value(&sum_); }
    float float_value() const noexcept { return phaser_sum_float_value(&sum_); }

    phaser_sum_t *native_handle() noexcept { return &sum_; }
    const phaser_sum_t *native_handle() const noexcept { return &sum_; }

private:
    exact_sum &done(int code)
    {
        detail::require(code);
        return *this;
    }

    phaser_sum_t sum_{};
};

template <>
constexpr std::optional<phaser_type_t> detail::built_in_type<exact_sum>() noexcept
{
    static_assert(sizeof(exact_sum) == sizeof(phaser_sum_t));
    return PHASER_EXACT_SUM;
}

// phaser_allreduce_sum(). An empty party gives what its own members would.
[[gnu::always_inline]] inline result allreduce_sum(party &self, const exact_sum &mine, double &out)
{
    return self ? detail::check(
                      phaser_allreduce_sum(self.native_handle(), mine.native_handle(), &out))
                : self.phase();
}

} // namespace phaser

#endif
