/* The header in other language standards, and the result codes that it declares. */
#include "core/header.h"
#include "core/fixture.h"

#include <limits.h>
#include <string.h>

enum { LOWEST_CODE = PHASER_MPI_ERROR };

START_TEST(the_header_serves_c99_and_cxx11)
{
    ck_assert_int_eq(one_phase_in_c99(), 1);
    ck_assert_int_eq(one_phase_in_cxx11(), 1);
}

START_TEST(each_code_has_a_sentence_of_its_own)
{
    for (int code = 0; code >= LOWEST_CODE; code--) {
        const char *sentence = phaser_strerror(code);
        ck_assert_ptr_nonnull(sentence);
        ck_assert_int_eq(sentence[strlen(sentence) - 1], '.');
        ck_assert_str_ne(sentence, phaser_strerror(INT_MIN));
        for (int other = 0; other > code; other--)
            ck_assert_str_ne(sentence, phaser_strerror(other));
    }
    ck_assert_ptr_nonnull(strstr(phaser_strerror(PHASER_TIMED_OUT), "timed out"));
    ck_assert_ptr_nonnull(strstr(phaser_strerror(PHASER_DEADLOCK), "deadlock"));
}

START_TEST(phases_read_as_success_and_other_codes_as_unknown)
{
    ck_assert_str_eq(phaser_strerror(INT_MAX), phaser_strerror(0));
    ck_assert_str_eq(phaser_strerror(LOWEST_CODE - 1), phaser_strerror(INT_MIN));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_header_serves_c99_and_cxx11);
    tcase_add_test(tests, each_code_has_a_sentence_of_its_own);
    tcase_add_test(tests, phases_read_as_success_and_other_codes_as_unknown);
}
