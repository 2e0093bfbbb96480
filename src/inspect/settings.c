#include "inspect/settings.h"

#include "base/setting.h"
#include "inspect/report.h"
#include "sys/memory.h"

#include <string.h>

struct settings settings;

/* A copy, as the program may change its environment. NULL if the setting is empty. */
static char *read_path(const char *name)
{
    const char *value;
    size_t length = setting_text(name, &value);
    char *copy = length ? sys_alloc(length + 1, 1) : NULL;
    return copy ? memcpy(copy, value, length) : NULL;
}

static void read_folder(void)
{
    char *path = read_path("PHASER_STATS_DIR");
    int error = path ? sys_make_folder(path, &settings.folder) : 0;
    if (error)
        report_file_error("ignoring PHASER_STATS_DIR=", path, error);
    sys_free(path);
}

static void read_all(void)
{
    settings.rank = setting_rank();
    sys_host_name(settings.host);
    settings.socket = read_path("PHASER_REPORT_SOCKET");
    settings.watchdog_ns = setting_duration("PHASER_WATCHDOG", 0);
    settings.prints_table = setting_switch("PHASER_STATS", false);
    read_folder();
    settings.counts = settings.prints_table || settings.folder;
    settings.is_on = settings.counts || settings.watchdog_ns;
}

void settings_read(void)
{
    static struct sys_once once;
    sys_once(&once, read_all);
}
