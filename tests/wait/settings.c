/* PHASER_WAIT_POLICY and PHASER_SPIN as people type them. A process reads them once, so each case
 * relies on Check giving it a process of its own. */
#include "core/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct reading {
    phaser_wait_policy_t policy;
    int64_t spin_ns;
    char complaint[1024];
};

/* Makes several phasers with `name` set, and collects what that printed. */
static struct reading read_setting(const char *name, const char *value)
{
    ck_assert(unsetenv("PHASER_WAIT_POLICY") == 0 && unsetenv("PHASER_SPIN") == 0);
    ck_assert_int_eq(setenv(name, value, 1), 0);
    FILE *capture = tmpfile();
    int saved = dup(STDERR_FILENO);
    REQUIRE(capture && dup2(fileno(capture), STDERR_FILENO) >= 0);

    struct reading reading = {0};
    for (int i = 0; i < 3; i++) {
        phaser_t *p = new_root(1);
        REQUIRE(phaser_await_for(p, 0, 1000, NULL) == PHASER_TIMED_OUT);
        reading.policy = policy_of(p);
        reading.spin_ns = spin_of(p);
        destroy(p);
    }

    REQUIRE(dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0);
    REQUIRE(pread(fileno(capture), reading.complaint, sizeof reading.complaint - 1, 0) >= 0);
    REQUIRE(fclose(capture) == 0);
    return reading;
}

static const struct {
    const char *text;
    phaser_wait_policy_t policy;
} policies[] = {
    {"", PHASER_POLICY_ADAPTIVE},         {"adaptive", PHASER_POLICY_ADAPTIVE},
    {"ACTIVE", PHASER_POLICY_ACTIVE},     {" Passive\t", PHASER_POLICY_PASSIVE},
    {"\"active\"", PHASER_POLICY_ACTIVE}, {"passive\r\n", PHASER_POLICY_PASSIVE},
};

START_TEST(a_policy_is_read_whatever_its_case_and_padding)
{
    struct reading reading = read_setting("PHASER_WAIT_POLICY", policies[_i].text);
    ck_assert_str_eq(reading.complaint, "");
    ck_assert_int_eq(reading.policy, policies[_i].policy);
}

static const struct {
    const char *text;
    int64_t ns;
} budgets[] = {
    {"  ", 0},
    {"0", 1}, /* the least there is, as 0 stands for the policy's own */
    {"OFF", 1},
    {"250ns", 250},
    {"50us", 50000},
    {" 50 US ", 50000},
    {"50\u00b5s", 50000},
    {"1.5ms", 1500000},
    {".25 s", 250000000},
    {"2 Seconds", 2000000000},
    {"1min", 60000000000},
    {"1h", ONE_HOUR},
};

START_TEST(a_spin_budget_is_read_in_any_unit)
{
    struct reading reading = read_setting("PHASER_SPIN", budgets[_i].text);
    ck_assert_str_eq(reading.complaint, "");
    ck_assert_int_eq(reading.spin_ns, budgets[_i].ns);
}

static void expect_one_line(const struct reading *reading, const char *name, const char *forms)
{
    const char *line = reading->complaint;
    ck_assert_msg(strstr(line, name) && strstr(line, forms), "it said: %s", line);
    ck_assert_str_eq(strchr(line, '\n'), "\n");
    ck_assert_ptr_null(strchr(line, '\033'));
    ck_assert(reading->policy == PHASER_POLICY_ADAPTIVE && reading->spin_ns == 0);
}

#define TEN_TIMES(text) text text text text text text text text text text

static const char *const bad_policies[] = {
    "activ", "active, passive", "a\nb\033[2J", "%s%n", TEN_TIMES(TEN_TIMES("passive")),
};

START_TEST(a_bad_policy_gets_one_line_and_the_default)
{
    struct reading reading = read_setting("PHASER_WAIT_POLICY", bad_policies[_i]);
    expect_one_line(&reading, "PHASER_WAIT_POLICY", "adaptive, active, passive");
}

static const char *const bad_budgets[] = {
    "50", "ms", "-5us", "1,5ms", "1.2.3s", "5 parsecs", "99999999999h", TEN_TIMES("9999999") "s",
};

START_TEST(a_bad_spin_budget_gets_one_line_and_the_default)
{
    struct reading reading = read_setting("PHASER_SPIN", bad_budgets[_i]);
    expect_one_line(&reading, "PHASER_SPIN", "ns, us, ms, s");
}

START_TEST(options_come_before_the_environment)
{
    ck_assert_int_eq(setenv("PHASER_WAIT_POLICY", "active", 1), 0);
    ck_assert_int_eq(setenv("PHASER_SPIN", "1s", 1), 0);
    phaser_t *p = NEW_PHASER(1, .wait_policy = PHASER_POLICY_ADAPTIVE, .spin_ns = 5);
    ck_assert(policy_of(p) == PHASER_POLICY_ADAPTIVE && spin_of(p) == 5);
    destroy(p);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_policy_is_read_whatever_its_case_and_padding, 0,
                        COUNT_OF(policies));
    tcase_add_loop_test(tests, a_spin_budget_is_read_in_any_unit, 0, COUNT_OF(budgets));
    tcase_add_loop_test(tests, a_bad_policy_gets_one_line_and_the_default, 0,
                        COUNT_OF(bad_policies));
    tcase_add_loop_test(tests, a_bad_spin_budget_gets_one_line_and_the_default, 0,
                        COUNT_OF(bad_budgets));
    tcase_add_test(tests, options_come_before_the_environment);
}
