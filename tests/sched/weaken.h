/* For scripts/orderings, which passes every ordering in its copy of src/ through this function. So
 * one build can weaken any of them. No other build has it. */
#ifndef SCHED_WEAKEN_H
#define SCHED_WEAKEN_H

#include <stdatomic.h>

/* Gives `order`, unless the environment has WEAKEN_SITE=site: then it gives WEAKEN_TO. With
 * WEAKEN_SITE=-1 it prints each site when it is first reached. */
memory_order weaken(int site, memory_order order);

#endif
