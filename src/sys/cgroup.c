/* Paths and lines live on the heap: the caller may have the smallest stack that a thread can. */
#include "sys/cgroup.h"

#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Number `index` on the first line of a group's file. Zero if there is none, as in "max 100000". */
static long long read_number(const char *mount, const char *group, bool v2, const char *name,
                             int index)
{
    char *path;
    if (asprintf(&path, "%s%s%s/%s", mount, v2 ? "" : "/cpu", group, name) < 0)
        return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (file < 0)
        return 0;
    long long number = 0;
    char text[64] = "";
    char *rest = read(file, text, sizeof text - 1) > 0 ? text : NULL;
    for (int i = 0; rest && i <= index; i++)
        number = strtoll(rest, &rest, 10);
    close(file);
    return number;
}

static double group_quota(const char *mount, const char *group, bool v2)
{
    long long quota = read_number(mount, group, v2, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return HUGE_VAL;
    long long period = read_number(mount, group, v2, v2 ? "cpu.max" : "cpu.cfs_period_us", v2);
    return period > 0 ? (double)quota / (double)period : HUGE_VAL;
}

/* A container may see its own group at the mount, and the host's path for it in the membership
 * file. Walking up through groups that do not exist covers that too. */
static double tighten(double tightest, const char *mount, char *group, bool v2)
{
    for (;;) {
        double quota = group_quota(mount, group, v2);
        tightest = quota < tightest ? quota : tightest;
        char *last = strrchr(group, '/');
        if (!last || strcmp(group, "/") == 0)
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
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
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
    free(line);
    (void)fclose(file);
    return tightest;
}
