#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OUTPUT = 1 << 20, NOTES_SIZE = 4096 };

atomic_int *notes;

static const char *read_output(int fd)
{
    static char output[MOST_OUTPUT];
    ssize_t length = pread(fd, output, sizeof output - 1, 0);
    output[length > 0 ? length : 0] = '\0';
    return output;
}

const char *run_scenario(const char *setting, const char *value, void (*scenario)(void))
{
    notes = mmap(NULL, NOTES_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    FILE *file = tmpfile();
    ck_assert(notes != MAP_FAILED && file);
    int fd = fileno(file);
    ck_assert_int_eq(fflush(NULL), 0);
    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        dup2(fd, STDERR_FILENO);
        unsetenv("PHASER_WATCHDOG");
        unsetenv("PHASER_STATS");
        unsetenv("PHASER_STATS_DIR");
        unsetenv("PHASER_REPORT_SOCKET");
        setenv(setting, value, 1);
        scenario();
        exit(EXIT_SUCCESS);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    const char *output = read_output(fd);
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_msg(status == 0, "the scenario ended with status %#x:\n%.3000s", status, output);
    return output;
}

int printed(const char *part)
{
    return occurrences(read_output(STDERR_FILENO), part);
}

const char *watch(void (*scenario)(void))
{
    return run_scenario("PHASER_WATCHDOG", "5ms", scenario);
}

void stall(phaser_t *p)
{
    for (int before = printed(REPORT); printed(REPORT) == before;)
        phaser_await_for(p, phaser_phase(p), 10 * MILLISECOND, NULL);
}
