// phaser::exact_sum, alone and in reductions.
#include "cpp/common.hpp"

#include <array>

START_TEST(it_adds_ranges_products_and_single_terms)
{
    const std::vector<double> doubles{1e300, 1, -1e300};
    const std::array<float, 2> floats{0x1p-24F, 0x1p-80F};
    phaser::exact_sum sum;
    ck_assert(sum.value() == 0);
    sum.add(doubles).add(floats);
    ck_assert(sum.value() == 1 + 0x1p-24 && sum.float_value() == 1 + 0x1p-23F);

    phaser::exact_sum dot;
    dot.add_products(doubles, std::vector<double>{2, 3, 2}).add_products(floats, floats);
    dot += -3;
    ck_assert(dot.value() == 0x1p-48 && (dot + sum).value() == 1 + 0x1p-24 + 0x1p-48);
    ASSERT_THROWS(PHASER_INVALID, dot.add_products(doubles, std::span(doubles).first(2)));
    ASSERT_THROWS(PHASER_INVALID, dot.add_products(floats, std::span(floats).first(1)));
    ck_assert(phaser_sum_value(dot.native_handle()) == 0x1p-48);
}
END_TEST

START_TEST(parties_reduce_sums_in_every_form)
{
    phaser::phaser p;
    std::array parties{p.join(), p.join()};
    team(2, [&](int index) {
        phaser::party &me = parties[static_cast<std::size_t>(index)];
        std::array<phaser::exact_sum, 2> sums;
        sums[0] += index ? 1e30 : -1e30;
        sums[0] += 1;
        sums[1] += index;
        // A reducer of the header's own would not match the C call.
        double total = 0;
        phaser::exact_sum merged;
        ck_assert(index ? phaser::allreduce_sum(me, sums[0], total)
                        : me.allreduce(sums[0], merged, std::plus{}));
        ck_assert((index ? total : merged.value()) == 2);
        ck_assert(me.contribute(sums, std::plus{}) && me.wait());
        ck_assert(sums[0].value() == 2 && sums[1].value() == 1);
    });
    double total = 7;
    phaser::party empty;
    ASSERT_THROWS(PHASER_INVALID, phaser::allreduce_sum(empty, {}, total));
    p.terminate();
    ck_assert(phaser::allreduce_sum(parties[0], {}, total).terminated() && total == 7);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_adds_ranges_products_and_single_terms);
    tcase_add_test(tests, parties_reduce_sums_in_every_form);
}
