#include "sites.h"

#include "addr2line.h"
#include "message.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct module {
    char *path;
    void *sites;          /* a tree of tsearch(3) */
    struct site *pending; /* to be looked up */
    const char *problem;  /* the first reason for a missing line */
    bool is_explained;
    struct module *next;
};

static struct module *modules;

static struct module *find_module(const char *path)
{
    struct module **link = &modules;
    while (*link && strcmp((*link)->path, path) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = must(calloc(1, sizeof **link));
        (*link)->path = must(strdup(path));
    }
    return *link;
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left;
    const struct site *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

const struct site *sites_find(const char *path, uint64_t offset)
{
    struct module *module = find_module(path);
    struct site key = {.offset = offset, .next = module->pending};
    struct site **node = must(tsearch(&key, &module->sites, compare_sites));
    if (*node == &key)
        module->pending = *node = memcpy(must(malloc(sizeof key)), &key, sizeof key);
    return *node;
}

void sites_look_up(void)
{
    for (struct module *module = modules; module; module = module->next) {
        const char *problem = module->pending ? addr2line(module->path, module->pending) : NULL;
        module->problem = module->problem ? module->problem : problem;
        module->pending = NULL;
    }
}

void sites_explain(void)
{
    for (struct module *module = modules; module; module = module->next) {
        if (module->problem && !module->is_explained) {
            char *path = escaped(module->path);
            say("no source lines for \"%s\": %s", path, module->problem);
            free(path);
            module->is_explained = true;
        }
    }
}
