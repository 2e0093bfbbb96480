#include "preload.h"

#include "folder.h"
#include "message.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool find(const char *library, char path[static PATH_MAX])
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        fail("cannot find the libraries without /proc/self/exe: %s", strerror(errno));
    strrchr(self, '/')[1] = '\0';
    char *joined = formatted("%s%s", *library == '/' ? "" : self, library);
    bool found = *library && realpath(joined, path);
    free(joined);
    return found;
}

/* Returns false if the library is not there. LD_PRELOAD has no escapes, so a path that it cannot
 * hold is reached through a link. */
static bool add(char **list, const char *library, const char *link_name)
{
    char path[PATH_MAX];
    if (!find(library, path))
        return false;
    char *link = strpbrk(path, LOADER_SPECIALS) ? folder_entry(link_name) : NULL;
    if (link && symlink(path, link) != 0)
        fail("cannot make the link %s: %s", link, strerror(errno));
    char *longer = formatted("%s%s%s", *list, **list ? ":" : "", link ? link : path);
    free(link);
    free(*list);
    *list = longer;
    return true;
}

char *preload_list(enum drop_ins which)
{
    if (which == DROP_INS_NONE)
        return NULL;
    /* The user's come first, as a sanitizer's runtime must. */
    const char *inherited = getenv("LD_PRELOAD");
    char *list = formatted("%s", inherited ? inherited : "");
    bool openmp = which != DROP_INS_PTHREAD && add(&list, openmp_path, "phaser_omp.so");
    bool pthread = which != DROP_INS_OPENMP && add(&list, pthread_path, "phaser_pt.so");
    /* With libphaser.so loaded from the start, the pthread drop-in leaves its own copy unused. Both
     * drop-ins, the program and its plug-ins then share one set of reports. */
    if (!(openmp || pthread) || !add(&list, core_path, "phaser.so"))
        fail("%s installed with this command; a program that links libphaser can use "
             "--drop-ins=none",
             which == DROP_INS_ALL ? "no drop-in is" : "that drop-in is not");
    return list;
}
