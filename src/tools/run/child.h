/* Runs the command, and stands in for it towards whoever started this process. */
#ifndef RUN_CHILD_H
#define RUN_CHILD_H

/* Blocks every signal for good. Call it before making threads, descriptors or files. */
void child_prepare(void);

/* A NULL `preload` leaves LD_PRELOAD as it is. */
void child_start(char **command, const char *preload);

/* Passes on signals until the command ends. Returns its status, as waitpid() gives it. */
int child_wait(void);

/* Ends this process in the same way. */
_Noreturn void child_imitate(int status);

#endif
