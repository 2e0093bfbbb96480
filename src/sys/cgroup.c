#include "sys/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Number `index` on the first line of a file. Zero if there is none, as in "max 100000". */
static long long read_number(const char *directory, const char *name, int index)
{
    char text[PATH_MAX];
    if (snprintf(text, sizeof text, "%s/%s", directory, name) >= (int)sizeof text)
        return 0;
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    long long number = 0;
    char *rest = fgets(text, sizeof text, file);
    for (int i = 0; rest && i <= index; i++)
        number = strtoll(rest, &rest, 10);
    (void)fclose(file);
    return number;
}

static double group_quota(const char *directory, bool v2)
{
    long long quota = read_number(directory, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return HUGE_VAL;
    long long period = read_number(directory, v2 ? "cpu.max" : "cpu.cfs_period_us", v2 ? 1 : 0);
    return period > 0 ? (double)quota / (double)period : HUGE_VAL;
}

/* A container may see its own group at the mount, and the host's path for it in the membership
 * file. Walking up through groups that do not exist covers that too. */
static double tighten(double tightest, const char *mount, char *group, bool v2)
{
    for (;;) {
        char directory[PATH_MAX];
        if (snprintf(directory, sizeof directory, "%s%s%s", mount, v2 ? "" : "/cpu", group) <
            (int)sizeof directory) {
            double quota = group_quota(directory, v2);
            tightest = quota < tightest ? quota : tightest;
        }
        char *last = strrchr(group, '/');
        if (!last)
            return tightest;
        *last = '\0';
    }
}

static bool lists_cpu(char *controllers)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

double cgroup_cpu_quota(const char *membership, const char *mount)
{
    double tightest = HUGE_VAL;
    FILE *file = fopen(membership, "re");
    if (!file)
        return tightest;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        /* "id:controllers:path", with no controllers for v2 */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        bool v2 = *controllers == '\0';
        if (v2 || lists_cpu(controllers))
            tightest = tighten(tightest, mount, strsep(&rest, "\n"), v2);
    }
    (void)fclose(file);
    return tightest;
}
