/* Which differences between the parties' call sites count as a divergence. A party is a string,
 * with a letter for the site of each of its arrivals. The test has its own copy of the rules. */
#include "inspect/history.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PARTIES = 6, LONGEST = 4096, NONE = -1 };

static struct history histories[MOST_PARTIES];
static char programs[MOST_PARTIES][LONGEST];
static uint32_t first_phase;

/* `start`, and then `loop` again and again. */
static void write_program(int party, const char *start, const char *loop, size_t length)
{
    size_t lead = strlen(start);
    for (size_t at = 0; at < length; at++)
        programs[party][at] = *(at < lead ? start + at : loop + (at - lead) % strlen(loop));
    programs[party][length] = '\0';
}

static void write_all(int parties, const char *start, const char *loop, size_t length)
{
    for (int party = 0; party < parties; party++)
        write_program(party, start, loop, length);
}

static void skip(int party, size_t at, size_t barriers)
{
    char *from = programs[party] + at + barriers;
    memmove(from - barriers, from, strlen(from) + 1);
}

struct verdict {
    int step; /* of the earliest divergence, or NONE */
    int ahead;
    char sites[3];
};

/* Runs until a party has no barrier left, and the others have arrived. */
static struct verdict run_to_the_hang(int parties)
{
    for (int party = 0; party < parties; party++) {
        histories[party].older = party > 0 ? &histories[party - 1] : NULL;
        history_start(&histories[party], first_phase);
    }
    uint32_t step = 0;
    for (bool all_came = true; all_came; step += all_came) {
        for (int party = parties - 1; party >= 0; party--) {
            uintptr_t site = (uintptr_t)programs[party][step];
            all_came &= site != 0;
            if (site)
                history_add(&histories[party], (first_phase + step) & PHASE_MASK,
                            (const void *)site); /* NOLINT(performance-no-int-to-ptr) */
        }
    }
    struct verdict verdict = {.step = NONE};
    for (int party = 0; party < parties; party++) {
        struct divergence found;
        if (!history_find_divergence(&histories[party], (first_phase + step) & PHASE_MASK, &found))
            continue;
        int at = (int)phases_between(first_phase, found.phase);
        if (verdict.step == NONE || at < verdict.step)
            verdict = (struct verdict){
                at,
                (int)(found.histories[0] - histories),
                {(char)(uintptr_t)found.sites[0], (char)(uintptr_t)found.sites[1]}};
    }
    return verdict;
}

static void expect_divergence(int parties, int step, int ahead, const char *sites)
{
    struct verdict verdict = run_to_the_hang(parties);
    ck_assert_msg(verdict.step == step && verdict.ahead == ahead &&
                      strcmp(verdict.sites, sites) == 0,
                  "expected %s at %d with %d ahead, and got %s at %d with %d ahead", sites, step,
                  ahead, verdict.sites, verdict.step, verdict.ahead);
}

/* In each of these loops, and across the wrap of the phase number. */
static const char *const loops[] = {"ab", "abc", "abbbbc", "abcdefghijklmnopqrstuvwxyz", "abacad"};

START_TEST(a_skipped_barrier_is_named_however_long_ago_and_whoever_skipped_it)
{
    const char *loop = loops[_i];
    first_phase = PHASE_MASK - 200;
    for (int step = 1; step < 450; step++) {
        int parties = 2 + step % 4;
        int skipper = step / 4 % parties;
        write_all(parties, "", loop, (size_t)step + 2 + (size_t)step * 7 % 1000);
        int first = step; /* in a run of one barrier, the last is as good as any */
        while (programs[0][first + 1] == programs[0][first])
            first++;
        if (!programs[0][first + 1])
            continue;
        char sites[] = {programs[0][first + 1], programs[0][first], '\0'};
        skip(skipper, (size_t)step, 1);
        expect_divergence(parties, first, skipper, sites);
    }
}
END_TEST

START_TEST(several_barriers_may_be_skipped_by_several_parties)
{
    write_all(6, "", "abcde", 900);
    skip(1, 301, 3);
    skip(2, 301, 3);
    struct verdict verdict = run_to_the_hang(6);
    ck_assert(verdict.step == 301 && (verdict.ahead == 1 || verdict.ahead == 2));
    ck_assert_str_eq(verdict.sites, "eb");
}
END_TEST

START_TEST(a_barrier_that_only_some_parties_ever_reach_is_named)
{
    write_program(0, "", "abc", 900);
    write_program(1, "", "bc", 600);
    expect_divergence(2, 0, 1, "ba");
    write_program(0, "i", "b", 901);
    write_program(1, "", "b", 900);
    expect_divergence(2, 0, 1, "bi");
    write_program(0, "i", "ab", 901);
    write_program(1, "", "ab", 900);
    expect_divergence(2, 0, 1, "ai");
}
END_TEST

START_TEST(a_party_that_takes_another_branch_is_named_once_it_has_stayed_there)
{
    write_program(0, "", "ab", 400);
    write_program(1, "", "ab", 302);
    memset(programs[1] + 300, 'z', 2);
    ck_assert_int_eq(run_to_the_hang(2).step, NONE);
    memset(programs[1] + 300, 'z', 30);
    expect_divergence(2, 300, 1, "za");
}
END_TEST

START_TEST(a_worker_that_skips_is_named_beside_a_master_with_its_own_code)
{
    for (int master = 0; master < 4; master++) {
        int skipper = (master + 1) % 4;
        write_all(4, "s", "ab", 800);
        write_program(master, "s", "XY", 800);
        skip(skipper, 41, 1);
        struct verdict verdict = run_to_the_hang(4);
        ck_assert(verdict.step == 41 && verdict.ahead == skipper && verdict.sites[0] == 'b');
    }
}
END_TEST

START_TEST(a_call_that_the_compiler_copied_is_the_same_barrier)
{
    write_program(0, "", "Ab", 800);
    write_program(1, "", "ab", 800);
    skip(1, 301, 1);
    expect_divergence(2, 301, 1, "ab");
}
END_TEST

/* The main thread and one other, of which either skips from the third turn on. Some barriers are in
 * a shared function. */
START_TEST(a_solver_that_is_inlined_into_both_threads_is_one_code)
{
    static const char *const copies[][2] = {{"AB", "ab"}, {"ABC", "abc"}, {"AsBC", "asbc"}};
    for (size_t step = 2 * strlen(copies[_i][0]); step < 400; step++) {
        int skipper = step / 12 % 2 == 1;
        write_program(0, "", copies[_i][0], step + 333);
        write_program(1, "", copies[_i][1], step + 333);
        char sites[] = {programs[skipper][step + 1], programs[!skipper][step], '\0'};
        skip(skipper, step, 1);
        expect_divergence(2, (int)step, skipper, sites);
    }
}
END_TEST

/* Each pair is a correct program, in which one party then stops for some other reason. */
static const char *const correct[][4] = {
    {"", "ab", "", "ab"},
    {"", "ab", "", "XY"},
    {"", "a", "", "XXXXXXXXXXXZ"},
    {"", "abc", "", "XY"},
    {"ababababab", "cd", "XYXYXYXYXY", "Z"},
    {"s", "ab", "s", "XY"},
    {"", "fg", "", "gf"},
    {"", "pr", "", "qr"},
    {"", "pqrs", "", "qprs"},
    {"abababababp", "ab", "abababababq", "ab"},
    {"", "aaaaaaaaaaaaaaaaaaaaXYZr", "", "aaaaaaaaaaaaaaaaaaaaUVWr"},
};

START_TEST(branches_of_several_barriers_that_have_rejoined_before_get_no_alarm)
{
    for (size_t length = 100; length < 104; length++) {
        write_program(0, "", "aXYZ", length);
        write_program(1, "", "aUVW", length + 1);
        ck_assert_int_eq(run_to_the_hang(2).step, NONE);
    }
}
END_TEST

START_TEST(a_correct_program_gets_no_false_alarm)
{
    for (int absent = 0; absent < 2; absent++) {
        for (size_t length = 24; length < 1000; length += 24) {
            write_program(0, correct[_i][0], correct[_i][1], length + (absent != 0));
            write_program(1, correct[_i][2], correct[_i][3], length + (absent != 1));
            ck_assert_int_eq(run_to_the_hang(2).step, NONE);
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_skipped_barrier_is_named_however_long_ago_and_whoever_skipped_it,
                        0, sizeof loops / sizeof *loops);
    tcase_add_test(tests, several_barriers_may_be_skipped_by_several_parties);
    tcase_add_test(tests, a_barrier_that_only_some_parties_ever_reach_is_named);
    tcase_add_test(tests, a_party_that_takes_another_branch_is_named_once_it_has_stayed_there);
    tcase_add_test(tests, a_worker_that_skips_is_named_beside_a_master_with_its_own_code);
    tcase_add_test(tests, a_call_that_the_compiler_copied_is_the_same_barrier);
    tcase_add_loop_test(tests, a_solver_that_is_inlined_into_both_threads_is_one_code, 0, 3);
    tcase_add_test(tests, branches_of_several_barriers_that_have_rejoined_before_get_no_alarm);
    tcase_add_loop_test(tests, a_correct_program_gets_no_false_alarm, 0,
                        sizeof correct / sizeof *correct);
}
