/* Whether a thread still lives, and the end of the process, for reports. No call changes errno or
 * is a cancellation point. */
#ifndef SYS_LIFE_H
#define SYS_LIFE_H

#include <stdbool.h>

/* For a thread of any process in our PID namespace. */
bool sys_thread_has_exited(int thread_id);

int sys_own_process_id(void);

/* Has the process run `function` as it exits normally. A forked child inherits that. */
void sys_on_process_exit(void (*function)(void));

#endif
