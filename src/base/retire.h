/* Frees memory that reports may still be reading, once an RCU grace period has passed. */
#ifndef BASE_RETIRE_H
#define BASE_RETIRE_H

#include "base/stack.h"

/* Lies inside the memory, and is otherwise unused. */
struct retired {
    struct stack_link link;
    void *memory;
};

/* Nothing leads to `memory` any more, which came from sys_alloc(). Never blocks. */
void retire(struct retired *retired, void *memory, size_t size);

/* Frees what has been retired, if that is enough to be worth a grace period. Those who allocate
 * call it, so that no release of a phase has to. The caller holds no lock or read section. */
void retire_collect(void);

#endif
