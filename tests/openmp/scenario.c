#include "scenario.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

char **arguments;

void fail(const char *condition, int line)
{
    (void)fprintf(stderr, "line %d: %s does not hold\n", line, condition);
    abort();
}

int thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    REQUIRE(tasks && closedir(tasks) == 0);
    return count;
}

int main(int argc, char **argv)
{
    for (const struct scenario *scenario = scenarios; argc > 1 && scenario->name; scenario++) {
        if (strcmp(scenario->name, argv[1]) == 0) {
            arguments = argv + 2;
            scenario->run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
