/* Reading CPU quotas from mock cgroup directories. */
#include "sys/cgroup.h"
#include "core/fixture.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define UNLIMITED HUGE_VAL

struct file {
    const char *path;
    const char *text;
};

static const struct machine {
    const char *name;
    double cpus;
    const char *membership;
    struct file files[4];
} machines[] = {
    {"no cgroups", UNLIMITED, NULL, {{"cpu.max", "100000 100000\n"}}},
    {"v2, no files", UNLIMITED, "0::/job\n", {{0}}},
    {"v2, no limit", UNLIMITED, "0::/job\n", {{"job/cpu.max", "max 100000\n"}}},
    {"v2, a fraction", 0.5, "0::/job\n", {{"job/cpu.max", "25000 50000\n"}}},
    {"v2, in its own namespace", 2, "0::/\n", {{"cpu.max", "200000 100000\n"}}},
    {"v2, a colon in the path and no newline", 3, "0::/a:b", {{"a:b/cpu.max", "300 100"}}},
    {"v2, a tighter ancestor",
     1.5,
     "0::/a/b/c\n",
     {{"a/cpu.max", "150000 100000\n"}, {"a/b/c/cpu.max", "400000 100000\n"}}},
    {"v2, a looser ancestor and a tighter sibling",
     2,
     "0::/a/b\n",
     {{"a/cpu.max", "8 1\n"}, {"a/b/cpu.max", "2 1\n"}, {"a/c/cpu.max", "1 1\n"}}},
    {"v2, damaged files",
     UNLIMITED,
     "nonsense\n\n0::/a/b\n",
     {{"cpu.max", ""}, {"a/cpu.max", "100000\n"}, {"a/b/cpu.max", "100000 0\n"}}},
    {"v1, no limit",
     UNLIMITED,
     "3:cpu:/job\n",
     {{"cpu/job/cpu.cfs_quota_us", "-1\n"}, {"cpu/job/cpu.cfs_period_us", "100000\n"}}},
    {"v1 beside v2, among other controllers",
     2.5,
     "5:memory:/other\n3:cpuacct,cpu:/job\n1:name=systemd:/\n0::/job\n",
     {{"cpu/job/cpu.cfs_quota_us", "250000\n"}, {"cpu/job/cpu.cfs_period_us", "100000\n"}}},
    {"v1, controllers that only sound alike",
     UNLIMITED,
     "4:cpuset:/job\n3:cpuacct:/job\n",
     {{"cpu/job/cpu.cfs_quota_us", "1\n"}, {"cpu/job/cpu.cfs_period_us", "1\n"}}},
    {"v1, a container that sees the host's path",
     4,
     "3:cpu,cpuacct:/docker/0123abcd\n",
     {{"cpu/cpu.cfs_quota_us", "400000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}},
};

static void write_file(const char *directory, struct file file)
{
    char path[PATH_MAX];
    REQUIRE(snprintf(path, sizeof path, "%s/%s", directory, file.path) < PATH_MAX);
    for (char *slash = path + strlen(directory); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        REQUIRE(mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
    }
    FILE *stream = fopen(path, "w");
    REQUIRE(stream && fputs(file.text, stream) >= 0 && fclose(stream) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path);
}

START_TEST(the_quota_is_the_tightest_above_the_process)
{
    const struct machine *machine = &machines[_i];
    char mount[] = "cgroup-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(mount));
    if (machine->membership)
        write_file(mount, (struct file){"self", machine->membership});
    for (const struct file *file = machine->files; file->path; file++)
        write_file(mount, *file);
    char membership[sizeof mount + sizeof "/self"];
    (void)snprintf(membership, sizeof membership, "%s/self", mount);

    double cpus = cgroup_cpu_quota(membership, mount);
    ck_assert_int_eq(nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    ck_assert_msg(cpus == machine->cpus, "%s: %g CPUs", machine->name, cpus);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_quota_is_the_tightest_above_the_process, 0, COUNT_OF(machines));
}
