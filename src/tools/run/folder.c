#include "folder.h"

#include "message.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

static char folder[sizeof((struct sockaddr_un){0}).sun_path - 16];

static bool create_in(const char *parent)
{
    return parent && *parent == '/' && !strpbrk(parent, LOADER_SPECIALS) &&
           snprintf(folder, sizeof folder, "%s/phaser-run.XXXXXX", parent) < (int)sizeof folder &&
           mkdtemp(folder);
}

void folder_create(void)
{
    /* Batch systems set TMPDIR to long paths, and to some that only the login node has. */
    if (!create_in(getenv("TMPDIR")) && !create_in("/tmp"))
        fail("cannot make a folder in TMPDIR or /tmp: %s", strerror(errno));
    (void)atexit(folder_remove);
}

char *folder_entry(const char *name)
{
    return formatted("%s/%s", folder, name);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void folder_remove(void)
{
    if (*folder)
        (void)nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    *folder = '\0';
}
