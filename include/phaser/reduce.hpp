// C++ types and functors in the terms of the C reductions. A standard functor on a type that the
// library knows takes its built-in kernel. Any other pair becomes a phaser_reducer_t.
#ifndef PHASER_REDUCE_HPP
#define PHASER_REDUCE_HPP

#include <phaser/owner.hpp>
#include <phaser/reduce.h>

#include <algorithm>
#include <climits>
#include <concepts>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

namespace phaser::detail
{

// A contiguous range as its elements, and anything else as one element.
template <class Data>
auto elements(Data &data) noexcept
{
    if constexpr (std::ranges::contiguous_range<Data>)
        return std::span(std::ranges::data(data), std::ranges::size(data));
    else
        return std::span<Data>(std::addressof(data), 1);
}

// Somewhere to put a result: a variable or a view, but no temporary that owns its elements.
template <class Out>
concept destination = std::is_lvalue_reference_v<Out> || std::ranges::borrowed_range<Out>;

template <class T>
constexpr std::optional<phaser_type_t> built_in_type() noexcept
{
    if (std::is_same_v<T, float>)
        return PHASER_FLOAT;
    if (std::is_same_v<T, double>)
        return PHASER_DOUBLE;
    if (std::is_integral_v<T> && sizeof(T) == sizeof(int32_t))
        return std::is_signed_v<T> ? PHASER_INT32 : PHASER_UINT32;
    if (std::is_integral_v<T> && sizeof(T) == sizeof(int64_t))
        return std::is_signed_v<T> ? PHASER_INT64 : PHASER_UINT64;
    return std::nullopt;
}

// Whether the result may be of type T. Of a user's operation only the size is known.
template <class T>
constexpr bool has_elements_of(const phaser_reduction_info_t &info) noexcept
{
    return info.size == sizeof(T) &&
           (info.by_reducer || info.type == built_in_type<T>().value_or(info.type));
}

template <class Op, template <class> class Functor, class T>
inline constexpr bool is = std::is_same_v<Op, Functor<void>> || std::is_same_v<Op, Functor<T>>;

template <class T, class Op>
constexpr std::optional<phaser_op_t> built_in_op() noexcept
{
    constexpr bool integer = std::is_integral_v<T>;
    constexpr std::pair<bool, phaser_op_t> table[] = {
        {is<Op, std::plus, T>, PHASER_SUM},
        {is<Op, std::multiplies, T>, PHASER_PRODUCT},
        {std::is_same_v<const Op, decltype(std::ranges::min)>, PHASER_MIN},
        {std::is_same_v<const Op, decltype(std::ranges::max)>, PHASER_MAX},
        {is<Op, std::logical_and, T> && integer, PHASER_LOGICAL_AND},
        {is<Op, std::logical_or, T> && integer, PHASER_LOGICAL_OR},
        {is<Op, std::bit_and, T> && integer, PHASER_BIT_AND},
        {is<Op, std::bit_or, T> && integer, PHASER_BIT_OR},
        {is<Op, std::bit_xor, T> && integer, PHASER_BIT_XOR},
    };
    for (const auto &[matches, op] : table)
        if (matches && built_in_type<T>())
            return op;
    return std::nullopt;
}

template <class Op>
concept stateless = std::is_empty_v<Op> && std::default_initializable<Op>;

template <class T, class Op>
void combine(void *total, const void *next, int count, void *context)
{
    const auto fold = [&](const Op &op) {
        T *totals = static_cast<T *>(total);
        const T *nexts = static_cast<const T *>(next);
        for (int i = 0; i < count; i++)
            totals[i] = static_cast<T>(op(std::as_const(totals[i]), nexts[i]));
    };
    if constexpr (stateless<Op>)
        fold(Op{});
    else
        fold(*static_cast<const Op *>(context));
}

// phaser_allreduce_with() if `Wait`, else phaser_contribute_with().
template <bool Wait, class Op, class T>
[[gnu::always_inline]] inline int reduce_with(phaser_party_t *party,
                                              const std::shared_ptr<owner> &tree, const T *in,
                                              T *out, int count, const Op &op)
{
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16 && sizeof(T) <= UINT16_MAX,
                  "elements are copied as bytes, to memory that is aligned to 16");
    static_assert(std::is_invocable_v<const Op &, const T &, const T &>,
                  "the operation must take two elements, and be callable when const");
    phaser_reducer_t reducer{sizeof(T), combine<T, Op>, nullptr};
    if constexpr (!stateless<Op>) {
        // A party that cannot contribute only signals, which fails the reduction for everyone.
        constexpr auto only_signal = Wait ? phaser_next : phaser_signal;
#ifdef __cpp_exceptions
        try {
            reducer.context = root_of(tree)->functors.keep(op, tree->handle);
        } catch (...) {
            only_signal(party);
            throw;
        }
#else
        reducer.context = root_of(tree)->functors.keep(op, tree->handle);
#endif
        if (!reducer.context)
            return only_signal(party);
    }
    return (Wait ? phaser_allreduce_with : phaser_contribute_with)(party, in, out, count, &reducer);
}

// phaser_allreduce() if `Wait`, else phaser_contribute(). `party` is signal-wait, or null.
template <bool Wait, class In, class T, class Op>
[[gnu::always_inline]] inline int reduce(phaser_party_t *party, const std::shared_ptr<owner> &tree,
                                         std::span<In> in, std::span<T> out, const Op &op)
{
    static_assert(std::is_same_v<std::remove_const_t<In>, T>,
                  "`out` must be writable, and hold the same type as `in`");
    if (!party || in.size() != out.size())
        return PHASER_INVALID;
    const std::size_t count = in.size();
    constexpr auto built_in = Wait ? phaser_allreduce_large : phaser_contribute_large;
    constexpr auto type = built_in_type<T>();
    if constexpr (std::is_same_v<Op, phaser_op_t>) {
        static_assert(type.has_value(), "a phaser_op_t needs a type that phaser_type_t names");
        return built_in(party, in.data(), out.data(), count, *type, op);
    } else if constexpr (constexpr auto code = built_in_op<T, Op>(); code.has_value()) {
        return built_in(party, in.data(), out.data(), count, *type, *code);
    } else {
        if (count > INT_MAX)
            return PHASER_INVALID;
        return reduce_with<Wait, std::decay_t<Op>>(party, tree, in.data(), out.data(),
                                                   static_cast<int>(count), op);
    }
}

} // namespace phaser::detail

#endif
