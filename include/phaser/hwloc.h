/* Trees in the shape of the machine. Link with libphaser_hwloc. */
#ifndef PHASER_HWLOC_H
#define PHASER_HWLOC_H

#include <phaser.h>

#include <hwloc.h>

/**
 * phaser_create_machine_tree - make a tree that follows caches, NUMA nodes and sockets
 *
 * Works as phaser_create_tree(), with parties that share a core, a cache, a NUMA node or a socket
 * meeting each other first. It never changes a thread's affinity: pinning is the caller's job.
 *
 * @cpus gives the operating system's number of the CPU that each party runs on. If it is NULL, the
 * parties are taken to be spread evenly over the CPUs of @topology, in hwloc's logical order. A
 * NULL @topology stands for the CPUs of this machine that any thread of the process may use.
 *
 * If both are NULL and an OpenMP runtime binds threads, party i is taken to be thread i of a team
 * under OMP_PLACES and OMP_PROC_BIND, whether or not that team has started. Asking starts a runtime
 * that has not yet started, which may then bind the caller. For nested teams, give @cpus.
 *
 * Return: 0, an error of phaser_create_tree(), PHASER_INVALID for a CPU that the topology lacks, or
 * PHASER_SYSTEM_ERROR if hwloc cannot read the machine.
 */
PHASER_API int phaser_create_machine_tree(phaser_t **out, int parties, phaser_party_t **handles,
                                          const int *cpus, hwloc_topology_t topology,
                                          const phaser_options_t *options);

#endif
