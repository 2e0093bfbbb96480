/* phaser-run: runs a command on the drop-ins, and prints its reports with source lines. */
#include "base/setting.h"
#include "child.h"
#include "folder.h"
#include "lines.h"
#include "message.h"
#include "options.h"
#include "preload.h"
#include "server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static int filter(char **files)
{
    bool succeeded = *files || lines_filter("-");
    for (; *files; files++)
        succeeded &= lines_filter(*files);
    return succeeded ? 0 : STATUS_FAILED;
}

/* Of a job's ranks, only the first speaks. */
static void say_unused(const char *command, enum drop_ins drop_ins)
{
    if (setting_rank() > 0)
        return;
    char *name = escaped(command);
    say("\"%s\" never used %s%s", name,
        drop_ins == DROP_INS_NONE ? "libphaser" : "a barrier that libphaser could replace",
        setting_rank() == 0 ? " (on rank 0; other ranks do not say)" : "");
    free(name);
}

static bool could_not_run(int status)
{
    return WIFEXITED(status) &&
           (WEXITSTATUS(status) == STATUS_CANNOT_RUN || WEXITSTATUS(status) == STATUS_NOT_FOUND);
}

int main(int argc, char **argv)
{
    struct options options = options_read(argc, argv);
    if (options.lines)
        return filter(options.operands);

    child_prepare();
    folder_create();
    char *preload = preload_list(options.drop_ins);
    server_listen();
    child_start(options.operands, preload);
    free(preload);
    server_start();

    int status = child_wait();
    folder_remove();
    if (!server_finish() && !options.quiet && !could_not_run(status))
        say_unused(*options.operands, options.drop_ins);
    child_imitate(status);
}
