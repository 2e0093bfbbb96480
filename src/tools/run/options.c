#include "options.h"

#include "base/setting.h"
#include "message.h"
#include "sys/io.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char help[] =
    "Usage: phaser-run [OPTION...] COMMAND...\n"
    "       phaser-run --lines [FILE...]\n"
    "Runs a program's OpenMP regions and pthread barriers on libphaser, and prints the\n"
    "library's reports with source lines in place of addresses.\n"
    "\n"
    "  -w, --watchdog=TIME   report a wait that lasts this long, such as 30s\n"
    "  -s, --stats           print statistics of the waiting at exit\n"
    "  -d, --stats-dir=DIR   keep statistics in DIR as the job runs, for phaser-report\n"
    "      --drop-ins=WHICH  preload all (the default), openmp, pthread or none\n"
    "  -q, --quiet           do not say so if the program never used libphaser\n"
    "      --lines           run nothing; copy saved reports, with source lines added\n"
    "  -h, --help            print this help\n"
    "      --version         print the version\n"
    "\n"
    "Options override the PHASER_* variables. Build with -g to get source lines.\n"
    "For MPI: mpiexec -n 4 phaser-run --watchdog=60s ./solver\n";

/* The library's own parser checks the options. These two calls are its view of the system. */
static struct {
    const char *name;
    const char *value;
} checked;

const char *sys_getenv(const char *name)
{
    return name == checked.name ? checked.value : getenv(name);
}

void sys_write_stderr(const char *text, size_t length)
{
    const char *forms = text + length;
    while (forms > text && strncmp(forms, "expected ", strlen("expected ")) != 0)
        forms--;
    fail("--%s=\"%s\": %.*s", checked.name, escaped(checked.value), (int)strcspn(forms, "\n"),
         forms);
}

static int64_t check(const char *name, const char *value, const char *choices)
{
    checked.name = name;
    checked.value = value;
    int64_t result = choices ? setting_choice(name, choices, -1) : setting_duration(name, -1);
    if (result < 0)
        fail("--%s needs a value", name);
    return result;
}

static void set(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        must(NULL);
}

/* The path is made absolute, because the program may change its directory. It ends in a slash,
 * because the library trims spaces from a setting. */
static void set_stats_dir(const char *name)
{
    char path[PATH_MAX];
    char *inside = formatted("%s/.", name); /* which only a folder has */
    if ((mkdir(name, 0777) != 0 && errno != EEXIST) || access(inside, W_OK) != 0 ||
        !realpath(name, path)) {
        const char *cause = strerror(errno);
        fail("cannot keep statistics in \"%s\": %s", escaped(name), cause);
    }
    free(inside);
    char *value = formatted("%s/", path);
    set("PHASER_STATS_DIR", value);
    free(value);
}

static _Noreturn void print_and_exit(const char *text)
{
    exit(write_all(STDOUT_FILENO, text, strlen(text)) ? 0 : STATUS_FAILED);
}

struct options options_read(int argc, char **argv)
{
    static const struct option names[] = {
        {"watchdog", required_argument, NULL, 'w'},
        {"stats", no_argument, NULL, 's'},
        {"stats-dir", required_argument, NULL, 'd'},
        {"drop-ins", required_argument, NULL, 'D'},
        {"quiet", no_argument, NULL, 'q'},
        {"lines", no_argument, NULL, 'L'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct options options = {0};
    const char *stats_dir = NULL;
    bool is_for_command = false;
    for (int option; (option = getopt_long(argc, argv, "+w:sd:qh", names, NULL)) != -1;) {
        is_for_command |= option != 'L';
        switch (option) {
        case 'w':
            check("watchdog", optarg, NULL);
            set("PHASER_WATCHDOG", optarg);
            break;
        case 's':
            set("PHASER_STATS", "1");
            break;
        case 'd':
            stats_dir = optarg;
            break;
        case 'D':
            options.drop_ins =
                (enum drop_ins)check("drop-ins", optarg, "all, openmp, pthread, none");
            break;
        case 'q':
            options.quiet = true;
            break;
        case 'L':
            options.lines = true;
            break;
        case 'h':
            print_and_exit(help);
        case 'V':
            print_and_exit("phaser-run (libphaser) " VERSION "\n");
        default:
            fail("see phaser-run --help");
        }
    }
    options.operands = argv + optind;
    if (options.lines && is_for_command)
        fail("--lines runs no command, and takes no other option");
    if (!options.lines && optind >= argc)
        fail("there is no command to run; see phaser-run --help");
    if (stats_dir)
        set_stats_dir(stats_dir);
    return options;
}
