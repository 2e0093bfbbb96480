/* The command stays in this process's group, so that terminals and launchers treat it as they
 * would on its own. So it already has any signal that they send to the group, and only those for
 * this process alone must be passed on. A signal does not say which kind it is. An idle process in
 * the group, the witness, keeps all signals blocked and is asked whether it has one pending too.
 * Linux signals a group's newest members first, so the witness has it before this process does. */
#include "child.h"

#include "message.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t handled, first_mask;
static struct sigaction first_child_action;
static pid_t child, witness;
static int to_witness;

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* Starts a process that cannot outlive this one. */
static pid_t fork_dependent(void)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid < 0)
        fail("cannot start a process: %s", strerror(errno));
    if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(STATUS_FAILED);
    return pid;
}

static _Noreturn void be_witness(int fd)
{
    /* It must not match `pkill phaser-run`, with or without -f. */
    prctl(PR_SET_NAME, "phaser-signals");
    memset(program_invocation_name, 0, strlen(program_invocation_name));
    for (siginfo_t asked, own; read(fd, &asked, sizeof asked) > 0;) {
        sigset_t set = only(asked.si_signo);
        bool had_it =
            sigtimedwait(&set, &own, &(struct timespec){0}) > 0 && own.si_pid == asked.si_pid;
        (void)send(fd, &had_it, sizeof had_it, 0);
    }
    _exit(0);
}

static void start_witness(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        fail("cannot make a socket: %s", strerror(errno));
    witness = fork_dependent();
    close(ends[witness == 0]);
    if (witness == 0)
        be_witness(ends[0]);
    to_witness = ends[1];
}

static bool group_had(const siginfo_t *info)
{
    bool had_it = false;
    int status;
    if (waitpid(witness, &status, WNOHANG | WUNTRACED) == witness && WIFSTOPPED(status))
        kill(witness, SIGCONT); /* the group was stopped, and this process alone was continued */
    return send(to_witness, info, sizeof *info, MSG_NOSIGNAL) > 0 &&
           read(to_witness, &had_it, sizeof had_it) > 0 && had_it;
}

void child_prepare(void)
{
    /* Nothing of ours may take the number of a closed standard stream. */
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
    sigfillset(&handled);
    sigprocmask(SIG_BLOCK, &handled, &first_mask);
    /* If it were ignored, the command's status would be lost. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &first_child_action);
}

void child_start(char **command, const char *preload)
{
    child = fork_dependent();
    if (child > 0) {
        start_witness(); /* second, so that it has no signal which the command missed */
        return;
    }
    sigaction(SIGCHLD, &first_child_action, NULL);
    sigprocmask(SIG_SETMASK, &first_mask, NULL);
    if (!preload || setenv("LD_PRELOAD", preload, 1) == 0)
        execvp(*command, command);
    int error = errno;
    say("cannot run \"%s\": %s", escaped(*command), strerror(error));
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void take_default_action(int number)
{
    sigset_t set = only(number);
    (void)raise(number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void pass_on(const siginfo_t *info)
{
    int number = info->si_signo;
    bool has_it = group_had(info) && getpgid(child) == getpgrp();
    bool sent_it = info->si_code <= SI_USER && info->si_pid == child;
    if (!has_it && !sent_it) {
        if (info->si_code == SI_QUEUE)
            sigqueue(child, number, info->si_value);
        else
            kill(child, number);
    }
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        take_default_action(number); /* a shell waits for this process to stop */
}

int child_wait(void)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(&handled, &info) > 0 && info.si_signo != SIGCHLD)
            pass_on(&info);
    }
    shutdown(to_witness, SHUT_RDWR);
    waitpid(witness, NULL, WUNTRACED);
    return status;
}

void child_imitate(int status)
{
    if (!WIFSIGNALED(status))
        exit(WEXITSTATUS(status));
    prctl(PR_SET_DUMPABLE, 0); /* a core of this process could replace the command's */
    (void)signal(WTERMSIG(status), SIG_DFL);
    take_default_action(WTERMSIG(status));
    exit(128 + WTERMSIG(status)); /* the first process of a container cannot kill itself */
}
