/* Paths and text live in static memory: the caller may be in a wait, which allocates nothing, and
 * may have the smallest stack that a thread can. */
#include "sys/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads as much of a file as fits, as a string. It is empty if there is no such file. */
static char *read_text(const char *path, char *text, size_t room)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, room - 1);
    if (file >= 0)
        close(file);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* Number `index` in a group's file. Zero if there is none, as in "max 100000". */
static long long read_number(const char *mount, const char *group, bool v2, const char *name,
                             int index)
{
    static char path[PATH_MAX];
    if (strlen(mount) + sizeof "/cpu" + strlen(group) + strlen(name) > sizeof path)
        return 0;
    stpcpy(stpcpy(stpcpy(stpcpy(path, mount), v2 ? "" : "/cpu"), group), name);
    char text[64];
    char *rest = read_text(path, text, sizeof text);
    long long number = 0;
    for (int i = 0; i <= index; i++)
        number = strtoll(rest, &rest, 10);
    return number;
}

static double group_quota(const char *mount, const char *group, bool v2)
{
    long long quota = read_number(mount, group, v2, v2 ? "/cpu.max" : "/cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return HUGE_VAL;
    long long period = read_number(mount, group, v2, v2 ? "/cpu.max" : "/cpu.cfs_period_us", v2);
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
    static char text[4 * PATH_MAX]; /* a dozen controllers, each with a long path */
    double tightest = HUGE_VAL;
    for (char *lines = read_text(membership, text, sizeof text); lines;) {
        /* "id:controllers:path", with no controllers for v2 */
        char *rest = strsep(&lines, "\n");
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        bool v2 = *controllers == '\0';
        if (v2 || lists_cpu(controllers))
            tightest = tighten(tightest, mount, rest, v2);
    }
    return tightest;
}
