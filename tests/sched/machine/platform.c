/* The functions of src/sys/, on the virtual machine. Each gives no more ordering than its contract
 * promises. The futex gives none. */
#include "machine/machine.h"
#include "sys/assert.h"
#include "sys/futex.h"
#include "sys/io.h"
#include "sys/life.h"
#include "sys/lock.h"
#include "sys/rcu.h"
#include "sys/report.h"

#include <errno.h>
#include <math.h>

enum { FIRST_THREAD_ID = 1000 };

uint32_t machine_on_word(enum action action, void *word, uint32_t operand, memory_order order)
{
    return (uint32_t)driver_atomic(&(struct operation){
        .action = action, .address = word, .size = 4, .order = order, .operand = operand});
}

void sys_futex_wait(_Atomic uint32_t *word, uint32_t expected, uint32_t groups, int64_t deadline_ns,
                    bool shared)
{
    driver_call("futex wait", word, CALLER);
    driver_plain(word, sizeof *word, false, CALLER);
    if (machine_peek(word, sizeof *word) != expected)
        return;
    struct thread *self = machine.current;
    self->status = ASLEEP;
    self->waits_for = word;
    self->expected = expected;
    self->groups = groups;
    self->is_shared = shared;
    self->deadline_ns = deadline_ns;
    machine.sleeps++;
    driver_stopped();
}

void sys_assert_failed(const char *file, int line, const char *condition)
{
    driver_assert_failed(file, line, condition);
}

void sys_nap(int64_t deadline_ns)
{
    driver_call("nap", NULL, CALLER);
    struct thread *self = machine.current;
    self->status = ASLEEP;
    self->waits_for = NULL;
    self->deadline_ns = deadline_ns;
    driver_stopped();
}

int sys_futex_wake(_Atomic uint32_t *word, uint32_t groups, int most, bool shared)
{
    driver_call("futex wake", word, CALLER);
    int woken = 0;
    for (struct thread *t = machine_threads; t < machine_threads + machine.thread_count; t++) {
        bool in_reach =
            t->is_shared == shared && (shared || t->process == machine.current->process);
        if (t->status == ASLEEP && t->waits_for == word && (t->groups & groups) && in_reach &&
            woken < most) {
            woken++;
            machine.wakers += machine.last_waker != machine.current;
            machine.last_waker = machine.current;
            t->status = RUNNABLE;
            machine.relayed += t->groups == groups;
            driver_woken(t);
        }
    }
    return woken;
}

static void take(void *word)
{
    while (machine_on_word(OR, word, 1, ACQUIRE))
        machine_block(word);
}

static void give(void *word)
{
    machine_on_word(STORE, word, 0, RELEASE);
    machine_unblock(word);
}

void sys_lock(struct sys_lock *lock)
{
    driver_call("lock", lock, CALLER);
    take(lock);
    lock->holder = machine.current->id + 1;
}

bool sys_try_lock(struct sys_lock *lock)
{
    bool is_ours = !machine_on_word(OR, lock, 1, ACQUIRE);
    if (is_ours)
        lock->holder = machine.current->id + 1;
    return is_ours;
}

bool sys_lock_is_free(struct sys_lock *lock)
{
    return lock->holder == 0;
}

bool sys_lock_is_held(const struct sys_lock *lock)
{
    return lock->holder == machine.current->id + 1;
}

/* A thread that is stopped just before this differs from one stopped just after only in holding
 * others up, so the driver is not asked. */
void sys_unlock(struct sys_lock *lock)
{
    lock->holder = 0;
    give(lock);
}

void sys_once(struct sys_once *once, void (*function)(void))
{
    enum { STARTED = 1, DONE = 2 };
    if (machine_peek(once, 4) == 0) {
        machine_on_word(STORE, once, STARTED, RELAXED);
        function();
        machine_on_word(STORE, once, DONE, RELEASE);
        machine_unblock(once);
    }
    while (machine_on_word(LOAD, once, 0, ACQUIRE) != DONE)
        machine_block(once);
}

bool sys_rcu_read_lock(void)
{
    driver_call("RCU read lock", NULL, CALLER);
    machine.current->read_depth++;
    machine_on_word(LOAD, &machine.current->process->grace[0], 0, ACQUIRE);
    return true;
}

void sys_rcu_read_unlock(bool token)
{
    (void)token;
    struct thread *self = machine.current;
    machine_on_word(ADD, &machine.current->process->grace[1], 1, RELEASE);
    if (--self->read_depth == 0) {
        self->sections_done++;
        machine_unblock(&self->sections_done);
    }
}

bool sys_rcu_synchronize(void)
{
    driver_call("RCU grace period", NULL, CALLER);
    machine.grace_periods++;
    machine_on_word(ADD, &machine.current->process->grace[0], 1, RELEASE);
    unsigned needed[MACHINE_THREADS];
    unsigned count = machine.thread_count;
    for (unsigned i = 0; i < count; i++)
        needed[i] = machine_threads[i].sections_done + (machine_threads[i].read_depth > 0);
    for (unsigned i = 0; i < count; i++)
        while (machine_threads[i].process == machine.current->process &&
               machine_threads[i].sections_done < needed[i])
            machine_block(&machine_threads[i].sections_done);
    machine_on_word(LOAD, &machine.current->process->grace[1], 0, ACQUIRE);
    return true;
}

void sys_rcu_after_fork(void) {}

unsigned sys_cpu_current(void)
{
    return machine.current->cpu;
}

void sys_cpu_note_thread(void) {}

unsigned sys_cpu_count(void)
{
    return machine.cpus;
}

double sys_cpu_quota(void)
{
    return machine.quota > 0 ? machine.quota : (double)INFINITY;
}

int sys_thread_id(void)
{
    return FIRST_THREAD_ID + (int)machine.current->id;
}

bool sys_thread_has_exited(int thread_id)
{
    return machine_threads[thread_id - FIRST_THREAD_ID].status == FINISHED;
}

void sys_on_process_exit(void (*function)(void))
{
    (void)function;
}

void sys_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before, (void)in_parent, (void)in_child;
}

const char *sys_getenv(const char *name)
{
    return machine.setting[0] && strcmp(name, machine.setting[0]) == 0 ? machine.setting[1] : NULL;
}

void sys_write_stderr(const char *text, size_t length)
{
    (void)text, (void)length;
    machine.reports++;
}

void sys_host_name(char name[static HOST_NAME_SIZE])
{
    name[0] = '\0';
}

char *sys_module_at(uintptr_t *address) /* NOLINT(readability-non-const-parameter) */
{
    (void)address;
    return NULL;
}

bool sys_send(const char *socket_path, const char *text, size_t length)
{
    (void)socket_path, (void)text, (void)length;
    return false;
}

int sys_make_folder(const char *path, char **absolute)
{
    (void)path, (void)absolute;
    return EROFS;
}

bool sys_file_exists(const char *path)
{
    (void)path;
    return false;
}

int sys_replace_file(const char *path, const char *text, size_t length)
{
    (void)path, (void)text, (void)length;
    return EROFS;
}

bool sys_fd_is_open(int fd)
{
    return fd >= 0;
}

void sys_eventfd_post(int fd)
{
    (void)fd;
    machine.eventfd_posts++;
}
