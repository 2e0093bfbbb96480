/* What a shared phaser takes from its process, and what happens where there is no more. */
#include "shared/processes.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KIB = 1024, MIB = 1024 * KIB, PARTIES = 3 };

/* The bytes of this process's mappings of files in /dev/shm. */
static long mapped_bytes(void)
{
    long total = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps);
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        long start = strtol(line, &rest, 16);
        total += strstr(line, "/dev/shm/") ? strtol(rest + 1, NULL, 16) - start : 0;
    }
    fclose(maps);
    return total;
}

static void check_room(long in_use)
{
    struct stat status;
    REQUIRE(stat(test_path, &status) == 0);
    ck_assert_int_le(status.st_blocks * 512, 256L * KIB + 2 * in_use);
    ck_assert_int_le(status.st_size, MIB + 4 * in_use);
    ck_assert_int_le(mapped_bytes(), MIB + 8 * in_use);
}

START_TEST(a_named_phaser_takes_room_in_proportion_to_its_use_up_to_the_default_limit)
{
    static int64_t data[MIB];
    phaser_t *p = open_phaser(0, NULL);
    phaser_party_t *parties[PARTIES];
    for (int i = 0; i < PARTIES; i++)
        parties[i] = join(p, PHASER_SIGNAL_WAIT);
    check_room(0);
    for (int count = 1, phase = 0; count <= MIB; count *= 4, phase++) {
        for (int i = 0; i < PARTIES; i++) {
            data[0] = data[count - 1] = count + i;
            REQUIRE(phaser_contribute(parties[i], data, data, count, PHASER_INT64, PHASER_SUM) ==
                    phase);
        }
        for (int i = 0; i < PARTIES; i++)
            REQUIRE(phaser_wait(parties[i]) == phase + 1);
        REQUIRE(data[0] == 3 * count + 3 && data[count - 1] == data[0]);
        check_room((PARTIES + 1L) * count * (long)sizeof *data);
    }
    phaser_destroy(p);
    ck_assert_int_eq(mapped_bytes(), 0);
}
END_TEST

START_TEST(a_contribution_past_the_limit_fails_its_phase_for_everyone)
{
    phaser_t *p = open_phaser(0, &(phaser_options_t){.max_reduce_bytes = 64});
    phaser_party_t *fits = join(p, PHASER_SIGNAL_WAIT);
    phaser_party_t *greedy = join(p, PHASER_SIGNAL_WAIT);
    double data[9] = {1};
    ck_assert_int_eq(phaser_contribute(greedy, data, data, 9, PHASER_DOUBLE, PHASER_SUM), 0);
    ck_assert(!_i || phaser_leave(greedy) == 0);
    ck_assert_int_eq(phaser_allreduce(fits, data, data, 8, PHASER_DOUBLE, PHASER_SUM),
                     PHASER_SEGMENT_FULL);
    ck_assert(_i || phaser_wait(greedy) == PHASER_SEGMENT_FULL);
    ck_assert(data[0] == 1 && phaser_phase(p) == 1);
    phaser_destroy(p);
}
END_TEST

static void open_as_a_daemon(int unused)
{
    (void)unused;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    phaser_t *created = open_phaser(0, NULL);
    phaser_t *opened = open_phaser(0, NULL);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        REQUIRE(fcntl(fd, F_GETFD) == -1);
    REQUIRE(phaser_destroy(created) == 0 && phaser_destroy(opened) == 0);
}

START_TEST(the_standard_descriptors_are_never_taken)
{
    expect_success(spawn(open_as_a_daemon, 0));
}
END_TEST

static phaser_t *inherited;

static void close_all_and_detach(int unused)
{
    (void)unused;
    enum { MANY = 32 };
    for (int fd = STDERR_FILENO + 1; fd < MANY; fd++)
        REQUIRE(dup2(STDERR_FILENO, fd) == fd);
    REQUIRE(phaser_destroy(inherited) == 0);
    for (int fd = 0; fd < MANY; fd++)
        REQUIRE(fd <= STDERR_FILENO || fcntl(fd, F_GETFD) != -1);
}

START_TEST(a_child_that_has_reused_the_descriptors_loses_none_by_detaching)
{
    inherited = open_phaser(0, NULL);
    expect_success(spawn(close_all_and_detach, 0));
    phaser_destroy(inherited);
}
END_TEST

START_TEST(a_join_finds_the_slots_of_those_who_have_detached)
{
    phaser_t *p = open_phaser(0, &(phaser_options_t){.max_handles = 3});
    join(p, PHASER_SIGNAL_WAIT);
    for (int i = 0; i < 10; i++) {
        phaser_t *guest = open_phaser(0, NULL);
        join(guest, PHASER_SIGNAL_WAIT);
        ck_assert_int_eq(phaser_destroy(guest), 0);
    }
    ck_assert_int_eq(phaser_phase(p), 0);
    phaser_destroy(p);
}
END_TEST

void add_tests(TCase *tests)
{
    use_test_name(tests);
    tcase_add_test(tests,
                   a_named_phaser_takes_room_in_proportion_to_its_use_up_to_the_default_limit);
    tcase_add_loop_test(tests, a_contribution_past_the_limit_fails_its_phase_for_everyone, 0, 2);
    tcase_add_test(tests, the_standard_descriptors_are_never_taken);
    tcase_add_test(tests, a_child_that_has_reused_the_descriptors_loses_none_by_detaching);
    tcase_add_test(tests, a_join_finds_the_slots_of_those_who_have_detached);
}
