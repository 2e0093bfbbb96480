/* Reads CPU quotas from cgroup v1 and v2. */
#ifndef SYS_CGROUP_H
#define SYS_CGROUP_H

/* The tightest quota, in CPUs, of the groups that `membership` lists (in the format of
 * /proc/self/cgroup) and of their ancestors under `mount`. Infinity if there is none. One thread
 * at a time may call it. */
double cgroup_cpu_quota(const char *membership, const char *mount);

#endif
