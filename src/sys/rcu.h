/* Read sections and grace periods. Never sleep or call a user's code inside a read section. */
#ifndef SYS_RCU_H
#define SYS_RCU_H

void sys_rcu_read_lock(void);
void sys_rcu_read_unlock(void);

/* Returns once every read section that had begun has ended. */
void sys_rcu_synchronize(void);

#endif
