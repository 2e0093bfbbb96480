/* phaser_describe(). */
#include "common.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

START_TEST(a_plain_phaser_is_one_line_with_its_counts)
{
    phaser_t *p = make("solver", 3, NULL);
    phaser_bulk_arrive(p, 3);
    phaser_arrive(p);
    ck_assert_str_eq(description_of(p), "phaser \"solver\" [phase = 1 parties = 3 arrived = 1]");
    phaser_destroy(p);
    p = make(NULL, 0, NULL);
    ck_assert_str_eq(description_of(p),
                     formatted("phaser %p [phase = 0 parties = 0 arrived = 0]", (void *)p));
    phaser_destroy(p);
}
END_TEST

START_TEST(every_buffer_size_behaves_as_snprintf)
{
    phaser_t *p = make("a\tb", 1, NULL);
    join_as(p, PHASER_SIGNAL_WAIT, "east");
    const char *whole = description_of(p);
    size_t length = strlen(whole);
    ck_assert_int_eq(phaser_describe(p, NULL, 0), (int)length);
    for (size_t size = 1; size < length + 3; size++) {
        char buffer[512];
        memset(buffer, '#', sizeof buffer);
        ck_assert_int_eq(phaser_describe(p, buffer, size), (int)length);
        ck_assert_str_eq(buffer, formatted("%.*s", (int)size - 1, whole));
        ck_assert(buffer[size] == '#');
    }
    ck_assert_int_eq(phaser_describe(p, NULL, 1), PHASER_INVALID);
    ck_assert_int_eq(phaser_describe(NULL, NULL, 0), PHASER_INVALID);
    phaser_destroy(p);
}
END_TEST

static bool stop(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    return true;
}

START_TEST(termination_comes_with_its_reason)
{
    phaser_t *p = make("p", 1, NULL);
    phaser_arrive(p);
    phaser_terminate_with(p, -7);
    ck_assert_str_eq(description_of(p), "phaser \"p\" [phase = 1 parties = 1 arrived = 0] "
                                        "terminated: requested with code -7");
    phaser_destroy(p);
    p = make("p", 1, NULL);
    phaser_arrive_and_deregister(p);
    ASSERT_OCCURS(description_of(p), 1, "terminated: no parties left");
    phaser_destroy(p);
    ck_assert_int_eq(phaser_create(&p, 1, &(phaser_options_t){.on_advance = stop}), 0);
    phaser_arrive(p);
    ASSERT_OCCURS(description_of(p), 1, "terminated: on_advance returned true");
    phaser_destroy(p);
}
END_TEST

START_TEST(absentees_are_named_through_the_whole_tree)
{
    phaser_t *root = make("root", 1, NULL);
    phaser_t *left = make("left", 3, root);
    phaser_t *right = make("right", 0, root);
    phaser_t *empty = make("empty", 0, root);
    phaser_party_t *late = join_as(right, PHASER_SIGNAL_WAIT, "late");
    phaser_party_t *prompt = join_as(left, PHASER_SIGNAL_WAIT, "prompt");
    phaser_arrive(root);
    phaser_bulk_arrive(left, 3);
    pthread_t thread = start_thread(next_once, late);
    phaser_next(prompt);
    int late_thread = id_of(thread);
    join_as(root, PHASER_SIGNAL_WAIT, "new");
    phaser_signal(prompt);
    phaser_arrive(left);

    const char *text = description_of(left);
    ASSERT_OCCURS(text, 1,
                  "phaser \"left\" [phase = 1 parties = 4 arrived = 2] under phaser \"root");
    ASSERT_OCCURS(text, 1, "\"late\" of phaser \"right\", thread %d, last phase 0", late_thread);
    ASSERT_OCCURS(text, 1, "\"new\", joined by thread %d, no arrival yet", gettid());
    ASSERT_OCCURS(text, 1, "not arrived: 2 anonymous parties of phaser \"left\"");
    ASSERT_OCCURS(text, 1, "not arrived: 1 anonymous party\n");
    ASSERT_OCCURS(text, 4, "\n");
    phaser_destroy(root);
    phaser_destroy(left);
    phaser_destroy(right);
    phaser_destroy(empty);
}
END_TEST

START_TEST(only_parties_that_hold_up_the_phase_are_absent)
{
    phaser_t *p = make("p", 1, NULL);
    join_as(p, PHASER_WAIT_ONLY, "reader");
    phaser_party_t *ahead = join_as(p, PHASER_SIGNAL_ONLY, "ahead");
    phaser_party_t *gone = join_as(p, PHASER_SIGNAL_WAIT, "gone");
    phaser_signal(ahead);
    phaser_signal(ahead);
    phaser_signal(gone);
    phaser_leave(gone);
    for (int phase = 0; phase < 2; phase++) {
        ASSERT_OCCURS(description_of(p), 1, "\n");
        ASSERT_OCCURS(description_of(p), 1, "1 anonymous party");
        phaser_arrive(p);
    }
    ASSERT_OCCURS(description_of(p), 1, "\"ahead\", thread %d, last phase 1", gettid());
    phaser_destroy(p);
}
END_TEST

START_TEST(a_reopened_child_lists_only_its_new_party)
{
    phaser_t *root = make("root", 1, NULL);
    phaser_t *child = make("child", 2, root);
    phaser_bulk_arrive(child, 2);
    ASSERT_OCCURS(description_of(root), 0, "child");
    phaser_register(child);
    const char *text = description_of(child);
    ASSERT_OCCURS(text, 1,
                  "\"child\" [phase = 0 parties = 3 arrived = 2] under phaser \"root\" "
                  "[phase = 0 parties = 2 arrived = 0]");
    ASSERT_OCCURS(text, 1, "not arrived: 1 anonymous party of phaser \"child\"");
    ASSERT_OCCURS(text, 2, "\n");
    phaser_destroy(child);
    phaser_destroy(root);
}
END_TEST

START_TEST(the_parties_of_a_destroyed_child_are_named_before_and_after_the_end)
{
    phaser_t *root = make("root", 1, NULL);
    phaser_t *child = make("child", 0, root);
    join_as(child, PHASER_SIGNAL_WAIT, "orphan");
    phaser_destroy(child);
    ASSERT_OCCURS(description_of(root), 1, "not arrived: \"orphan\" of phaser \"child\"");
    ck_assert_int_lt(phaser_arrive_and_await(root), 0);
    ASSERT_OCCURS(description_of(root), 1, "terminated: a phaser was destroyed with parties");
    ASSERT_OCCURS(description_of(root), 1, "not arrived: \"orphan\" of phaser \"child\"");
    phaser_destroy(root);
}
END_TEST

static struct {
    phaser_t *phaser;
    pthread_t registrar;
    char text[256];
} reserving;

static void *register_once(void *p)
{
    phaser_register(p);
    return NULL;
}

static bool describe_a_reservation(int phase, int parties, void *context)
{
    (void)phase, (void)parties, (void)context;
    reserving.registrar = start_thread(register_once, reserving.phaser);
    do
        phaser_describe(reserving.phaser, reserving.text, sizeof reserving.text);
    while (sched_yield() == 0 && !strstr(reserving.text, "parties = 2"));
    return false;
}

START_TEST(a_registration_during_an_advance_is_absent_only_from_the_next_phase)
{
    phaser_options_t options = {.on_advance = describe_a_reservation};
    ck_assert_int_eq(phaser_create(&reserving.phaser, 0, &options), 0);
    phaser_next(join_as(reserving.phaser, PHASER_SIGNAL_WAIT, "first"));
    join_thread(reserving.registrar);
    ASSERT_OCCURS(reserving.text, 1, "] advancing");
    ASSERT_OCCURS(reserving.text, 0, "not arrived");
    ASSERT_OCCURS(description_of(reserving.phaser), 1, "not arrived: 1 anonymous party");
    phaser_destroy(reserving.phaser);
}
END_TEST

static void ignore(int result, void *context)
{
    (void)result, (void)context;
}

START_TEST(pending_notices_are_counted)
{
    phaser_t *p = make("p", 1, NULL);
    phaser_notify(p, 0, ignore, NULL, NULL);
    phaser_notify(p, 0, ignore, NULL, NULL);
    ASSERT_OCCURS(description_of(p), 1, "2 notices pending");
    phaser_arrive(p);
    ASSERT_OCCURS(description_of(p), 0, "notice");
    phaser_destroy(p);
}
END_TEST

START_TEST(a_name_stays_text)
{
    static const char *const cases[][2] = {
        {"%s%n%d", "%s%n%d"},
        {"a\"\n  not arrived: \\", "a\\\"\\x0a  not arrived: \\\\"},
        {"\x1b[2J\r\x7f", "\\x1b[2J\\x0d\\x7f"},
        {"caf\xc3\xa9 \xe6\x9d\xb1 \xf0\x9f\x8c\x8a", "caf\xc3\xa9 \xe6\x9d\xb1 \xf0\x9f\x8c\x8a"},
        {"\xc2\x85\xe2\x80\xa8", "\\xc2\\x85\\xe2\\x80\\xa8"},
        {"\x9b\xc0\xa2\xed\xa0\x80\xe6\x9d", "\\x9b\\xc0\\xa2\\xed\\xa0\\x80\\xe6\\x9d"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        phaser_t *p = make(cases[i][0], 0, NULL);
        join_as(p, PHASER_SIGNAL_WAIT, cases[i][0]);
        ASSERT_OCCURS(description_of(p), 2, "\"%s\"", cases[i][1]);
        ASSERT_OCCURS(description_of(p), 1, "\n");
        phaser_destroy(p);
    }
}
END_TEST

static void *describe_deepest(void *p)
{
    ASSERT_OCCURS(description_of(p), 1, "1 anonymous party of phaser \"deepest\"");
    return NULL;
}

START_TEST(a_very_deep_tree_needs_no_deep_stack)
{
    enum { DEPTH = 20000, STACK = 256 * 1024 };
    static phaser_t *chain[DEPTH];
    for (int i = 0; i < DEPTH; i++)
        chain[i] = make(i == DEPTH - 1 ? "deepest" : NULL, i == DEPTH - 1, i ? chain[i - 1] : NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, &attributes, describe_deepest, chain[0]), 0);
    join_thread(thread);
    pthread_attr_destroy(&attributes);
    for (int i = 0; i < DEPTH; i++)
        phaser_destroy(chain[i]);
}
END_TEST

START_TEST(every_absentee_of_a_wide_tree_is_listed)
{
    enum { PARTIES = 20000 };
    static phaser_party_t *handles[PARTIES];
    phaser_t *p;
    ck_assert_int_eq(phaser_create_tree(&p, PARTIES, handles, NULL, NULL), 0);
    for (int i = 0; i < PARTIES; i += 2)
        phaser_signal(handles[i]);
    size_t size = (size_t)phaser_describe(p, NULL, 0) + 1;
    char *text = malloc(size);
    ck_assert_int_eq(phaser_describe(p, text, size), (int)size - 1);
    ASSERT_OCCURS(text, PARTIES / 2, "\n");
    free(text);
    phaser_destroy(p);
}
END_TEST

enum { WORKERS = 3, ROUNDS = 300 };

struct churn {
    phaser_t *root;
    atomic_int finished;
    atomic_int wrong;
};

static bool describe_in_callback(int phase, int parties, void *context)
{
    (void)phase, (void)parties;
    struct churn *churn = context;
    char text[1024];
    phaser_describe(churn->root, text, sizeof text);
    churn->wrong += !strstr(text, "advancing") || strstr(text, "not arrived");
    return false;
}

static void churn_or_describe(int index, void *context)
{
    struct churn *churn = context;
    for (int round = 0; index < WORKERS && round < ROUNDS; round++) {
        phaser_t *child = make("child", 0, churn->root);
        phaser_party_t *party = join_as(child, PHASER_SIGNAL_WAIT, "x");
        phaser_next(party);
        phaser_party_set_name(party,
                              "a name that is too long for the buffer that held the first one");
        phaser_next(party);
        phaser_leave(party);
        phaser_destroy(child);
    }
    churn->finished += index < WORKERS;
    while (index == WORKERS && churn->finished < WORKERS) {
        char text[1024];
        phaser_describe(churn->root, text, sizeof text);
        churn->wrong += occurrences(text, "\n") > WORKERS || strstr(text, "anonymous");
        sched_yield();
    }
}

START_TEST(it_is_safe_while_the_tree_runs_and_inside_on_advance)
{
    struct churn churn = {0};
    phaser_options_t options = {.on_advance = describe_in_callback, .context = &churn};
    ck_assert_int_eq(phaser_create(&churn.root, 0, &options), 0);
    run_team(WORKERS + 1, churn_or_describe, &churn);
    ck_assert_int_eq(churn.wrong, 0);
    ck_assert_int_ge(phaser_phase(churn.root) / 2, ROUNDS);
    phaser_destroy(churn.root);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_plain_phaser_is_one_line_with_its_counts);
    tcase_add_test(tests, every_buffer_size_behaves_as_snprintf);
    tcase_add_test(tests, termination_comes_with_its_reason);
    tcase_add_test(tests, absentees_are_named_through_the_whole_tree);
    tcase_add_test(tests, only_parties_that_hold_up_the_phase_are_absent);
    tcase_add_test(tests, a_reopened_child_lists_only_its_new_party);
    tcase_add_test(tests, the_parties_of_a_destroyed_child_are_named_before_and_after_the_end);
    tcase_add_test(tests, a_registration_during_an_advance_is_absent_only_from_the_next_phase);
    tcase_add_test(tests, pending_notices_are_counted);
    tcase_add_test(tests, a_name_stays_text);
    tcase_add_test(tests, a_very_deep_tree_needs_no_deep_stack);
    tcase_add_test(tests, every_absentee_of_a_wide_tree_is_listed);
    tcase_add_test(tests, it_is_safe_while_the_tree_runs_and_inside_on_advance);
}
