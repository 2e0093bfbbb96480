/* Read sections and grace periods. Only reports read. Never wait for a phase, or call the user's
 * code, inside a read section. */
#ifndef SYS_RCU_H
#define SYS_RCU_H

#include <stdbool.h>

/* Gives sys_rcu_read_unlock() what sys_rcu_read_lock() returned. Sections do not nest. */
bool sys_rcu_read_lock(void);
void sys_rcu_read_unlock(bool token);

/* Returns true once every read section that had begun has ended. False at once if it cannot wait
 * for them now. The caller holds no lock. */
bool sys_rcu_synchronize(void);

/* For a child of fork(). */
void sys_rcu_after_fork(void);

#endif
