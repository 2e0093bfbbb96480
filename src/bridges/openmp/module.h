/* What the loaded programs and shared libraries say about OpenMP in their dynamic sections.
 *
 * Nothing here takes the lock that dlopen() holds while it runs constructors, so the workers of a
 * region in a constructor may call it. */
#ifndef OPENMP_MODULE_H
#define OPENMP_MODULE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct module {
    const char *path;
    uintptr_t bias;
    uintptr_t start, end;
    const ElfW(Dyn) * dynamic;
    size_t tls_id, tls_size;
};

static inline bool module_holds(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

bool module_at(uintptr_t address, struct module *out);

/* Changes whenever a module is unloaded. */
unsigned long long module_unloads(void);

/* The address of a function that the module exports, or 0. */
uintptr_t module_symbol(const struct module *module, const char *name);

/* Whether `test` holds for any symbol version that the module defines. */
bool module_has_version(const struct module *module, bool (*test)(const char *version));

/* Whether it offers GCC's OpenMP interface, as libgomp and LLVM's and Intel's runtimes do. */
bool module_is_runtime(const struct module *module);

/* Finds a module, other than this one, that exports a barrier of that interface, with or without
 * versions. They are numbered from 0. */
bool module_runtime(int index, struct module *out);

enum openmp_use { USE_NONE, USE_UNBOUND, USE_BOUND };

/* Whether the module calls OpenMP, and if the loader has bound such a call to a runtime, which. */
enum openmp_use module_openmp_use(const struct module *module, struct module *runtime);

#endif
