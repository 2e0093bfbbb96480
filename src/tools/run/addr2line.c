#include "addr2line.h"

#include "input.h"
#include "message.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 120 * 1000 }; /* for one answer; gigabytes of debug information take less */

/* It gets a process group of its own, because a signal that ends the job often precedes a report.
 */
static int spawn(pid_t *pid, const char *module, int input, int output)
{
    char *words[] = {"addr2line", "-a", "-f", "-i", "-C", "-e", (char *)module, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(pid, *words, &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns 0 or an error number. */
static int ask(const char *module, const struct site *sites, struct input *answer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    int offsets = memfd_create("offsets", MFD_CLOEXEC);
    for (const struct site *site = sites; site; site = site->next)
        (void)dprintf(offsets, "0x%" PRIx64 "\n", site->offset);
    lseek(offsets, 0, SEEK_SET);
    pid_t pid = 0;
    int error = offsets < 0 ? EBADF : spawn(&pid, module, offsets, ends[1]);
    close(offsets);
    close(ends[1]);
    if (!error) {
        while (poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, PATIENCE_MS) > 0 &&
               input_read(answer, ends[0]) > 0)
            continue;
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    close(ends[0]);
    return error;
}

struct frame {
    const char *function;
    const char *file;
    unsigned long line; /* 0 if unknown */
};

static bool is_address(const char *text)
{
    return strncmp(text, "0x", 2) == 0;
}

/* A frame is a line with the function, then "file:line", perhaps with a discriminator after it. The
 * file's name may hold newlines. */
static bool read_frame(char **text, struct frame *frame)
{
    if (!*text || is_address(*text))
        return false;
    frame->function = strsep(text, "\n");
    frame->file = *text;
    while (*text) {
        char *colon = strrchr(strsep(text, "\n"), ':');
        char *rest = NULL;
        frame->line = colon ? strtoul(colon + 1, &rest, 10) : 0;
        if (colon && (strcmp(colon, ":?") == 0 || (rest > colon + 1 && strchr(" ", *rest)))) {
            *colon = '\0';
            return true;
        }
        if (*text)
            (*text)[-1] = '\n';
    }
    return false;
}

static bool is_in_our_header(const struct frame *frame)
{
    return fnmatch("*include/phaser/*.hpp", frame->file, 0) == 0;
}

/* Where a call is, and where its function was inlined. Only that tells apart the uses of a wrapper.
 */
struct place {
    struct frame call;
    struct frame caller;
};

/* Frames come innermost first. The C++ library's, as around a thread's function, tell nothing. */
static struct place read_place(char **text)
{
    struct place place = {.call.function = "??"};
    for (struct frame frame; read_frame(text, &frame);) {
        if (!place.call.file || is_in_our_header(&place.call))
            place.call = frame;
        else if (!place.caller.file && !is_in_our_header(&frame) && !strstr(frame.file, "/c++/"))
            place.caller = frame;
    }
    return place;
}

/* Without ".." and the current folder, if the source is on this machine. */
static const char *shorten(const char *file, char real[static PATH_MAX])
{
    if (*file != '/' || !realpath(file, real))
        return file;
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    bool is_below = length > 0 && strncmp(real, here, length) == 0 && real[length] == '/';
    return is_below ? real + length + 1 : real;
}

static char *make_label(const struct place *place, const char *module, uint64_t offset)
{
    const struct frame *frame = &place->call;
    if (frame->line == 0 && strcmp(frame->function, "??") == 0)
        return NULL;
    char real[PATH_MAX];
    char *plain = frame->line ? formatted("%s (%s:%lu)", frame->function,
                                          shorten(frame->file, real), frame->line)
                              : formatted("%s (%s+0x%" PRIx64 ")", frame->function, module, offset);
    if (place->caller.line) {
        char *inner = plain;
        plain = formatted("%s inlined at %s:%lu", inner, shorten(place->caller.file, real),
                          place->caller.line);
        free(inner);
    }
    char *label = escaped(plain);
    free(plain);
    return label;
}

static const char *read_answer(char *text, const char *module, struct site *sites)
{
    const char *problem = NULL;
    for (struct site *site = sites; site; site = site->next) {
        if (!text || !is_address(text) || strtoull(strsep(&text, "\n"), NULL, 16) != site->offset)
            return "addr2line cannot read it";
        struct place place = read_place(&text);
        site->label = make_label(&place, module, site->offset);
        if (place.call.line == 0)
            problem = "build it with -g and without -gsplit-dwarf, and do not strip it";
    }
    return problem;
}

const char *addr2line(const char *module, struct site *sites)
{
    struct stat status;
    if (stat(module, &status) != 0 || !S_ISREG(status.st_mode))
        return "there is no such file here";
    struct input answer = {0};
    const char *problem = ask(module, sites, &answer) == 0
                              ? read_answer(answer.data, module, sites)
                              : "cannot run addr2line, which is part of binutils. Where it is "
                                "installed, phaser-run --lines can add them to this output";
    free(answer.data);
    return problem;
}
