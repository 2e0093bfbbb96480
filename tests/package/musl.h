/* For scripts/matrix: gives musl the names that the tests take from glibc's <signal.h>. */
#include <signal.h>

#undef sigev_notify_thread_id
#define _sigev_un __sev_fields
#define _tid sigev_notify_thread_id
