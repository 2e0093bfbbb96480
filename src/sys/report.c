#include "sys/report.h"

#include "sys/compiler.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct saved {
    int error;
    int cancel_state;
};

static void restore(const struct saved *saved)
{
    pthread_setcancelstate(saved->cancel_state, NULL);
    errno = saved->error;
}

/* For the rest of the scope. */
#define KEEP_ERRNO_AND_DEFER_CANCEL                                                                \
    struct saved saved ON_EXIT(restore) = {errno, 0};                                              \
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state)

void sys_host_name(char name[static HOST_NAME_SIZE])
{
    gethostname(name, HOST_NAME_SIZE); /* Linux allows no longer name */
}

struct module_search {
    uintptr_t address;
    char *path;
};

static int try_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct module_search *search = context;
    uintptr_t offset = search->address - module->dlpi_addr;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        if (part->p_type != PT_LOAD || offset - part->p_vaddr >= part->p_memsz)
            continue;
        search->path = realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", NULL);
        if (!search->path && !*module->dlpi_name) /* the main thread has exited */
            search->path = realpath("/proc/thread-self/exe", NULL);
        search->address = search->path ? offset : search->address;
        return true;
    }
    return false;
}

/* dladdr() would wait for a dlopen() whose constructor is the one that hangs. */
char *sys_module_at(uintptr_t *address)
{
    KEEP_ERRNO_AND_DEFER_CANCEL;
    struct module_search search = {*address, NULL};
    dl_iterate_phdr(try_module, &search);
    *address = search.address;
    return search.path;
}

bool sys_send(const char *socket_path, const char *text, size_t length)
{
    KEEP_ERRNO_AND_DEFER_CANCEL;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    ssize_t sent;
    do
        sent = connect(fd, (struct sockaddr *)&address, sizeof address);
    while (sent < 0 && errno == EINTR);
    for (; sent >= 0 && (length -= (size_t)sent) > 0;) {
        text += sent;
        do
            sent = send(fd, text, length, MSG_NOSIGNAL);
        while (sent < 0 && errno == EINTR);
    }
    shutdown(fd, SHUT_WR); /* a child of fork() may hold a copy */
    close(fd);
    return sent >= 0;
}

int sys_make_folder(const char *path, char **absolute)
{
    KEEP_ERRNO_AND_DEFER_CANCEL;
    if (mkdir(path, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST)
        return errno;
    return (*absolute = realpath(path, NULL)) ? 0 : errno;
}

bool sys_file_exists(const char *path)
{
    KEEP_ERRNO_AND_DEFER_CANCEL;
    return access(path, F_OK) == 0;
}

static int write_new_file(const char *path, const char *text, size_t length)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && length > limit.rlim_cur)
        return EFBIG; /* the write would raise SIGXFSZ */
    (void)unlink(path);
    FILE *file = fopen(path, "wxe"); /* which follows no link that another user has left */
    if (!file)
        return errno;
    (void)setvbuf(file, NULL, _IONBF, 0); /* or a child of fork() would flush it again */
    int error = fwrite(text, 1, length, file) == length ? 0 : errno;
    return fclose(file) == 0 ? error : errno;
}

int sys_replace_file(const char *path, const char *text, size_t length)
{
    KEEP_ERRNO_AND_DEFER_CANCEL;
    char *draft;
    if (asprintf(&draft, "%s.new", path) < 0)
        return ENOMEM;
    int error = write_new_file(draft, text, length);
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error)
        (void)unlink(draft);
    free(draft);
    return error;
}
