#include "module.h"

#include <string.h>

static struct module describe(const struct dl_phdr_info *info)
{
    struct module module = {.path = info->dlpi_name,
                            .bias = info->dlpi_addr,
                            .start = UINTPTR_MAX,
                            .tls_id = info->dlpi_tls_modid};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = module.bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) { /* they are in ascending order */
            module.start = start < module.start ? start : module.start;
            module.end = start + segment->p_memsz;
        } else if (segment->p_type == PT_DYNAMIC) {
            module.dynamic = (const void *)start; /* NOLINT(performance-no-int-to-ptr) */
        } else if (segment->p_type == PT_TLS) {
            module.tls_size = segment->p_memsz;
        }
    }
    return module;
}

struct search {
    uintptr_t address;
    struct module *found;
    int to_skip;
};

static int match_address(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    *search->found = describe(info);
    return module_holds(search->found, search->address);
}

bool module_at(uintptr_t address, struct module *out)
{
    return dl_iterate_phdr(match_address, &(struct search){.address = address, .found = out});
}

static int read_unloads(struct dl_phdr_info *info, size_t size, void *out)
{
    (void)size;
    *(unsigned long long *)out = info->dlpi_subs;
    return 1;
}

unsigned long long module_unloads(void)
{
    unsigned long long unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    return unloads;
}

static uintptr_t dynamic_value(const struct module *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the bias to some of these addresses, and not to others. */
static const void *pointer_into(const struct module *module, uintptr_t address)
{
    if (address && !module_holds(module, address))
        address += module->bias;
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static const void *dynamic_table(const struct module *module, ElfW(Sxword) tag)
{
    return pointer_into(module, dynamic_value(module, tag));
}

static bool defines(const struct module *module, size_t index, const char *name, uintptr_t *address)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_table(module, DT_SYMTAB) + index;
    const char *strings = dynamic_table(module, DT_STRTAB);
    *address = module->bias + symbol->st_value;
    return symbol->st_shndx != SHN_UNDEF && strcmp(strings + symbol->st_name, name) == 0;
}

uintptr_t module_symbol(const struct module *module, const char *name)
{
    uintptr_t address;
    const uint32_t *table = dynamic_table(module, DT_GNU_HASH);
    if (!table) { /* the older table gives the number of symbols */
        table = dynamic_table(module, DT_HASH);
        for (size_t index = 1; table && index < table[1]; index++)
            if (defines(module, index, name, &address))
                return address;
        return 0;
    }
    /* The counts of buckets, unhashed symbols and filter words, a shift, and then the filter, the
     * buckets and a word for each hashed symbol, which is odd for the last of a bucket. */
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
    for (size_t index = table[0] ? buckets[hash % table[0]] : 0; index; index++) {
        if (defines(module, index, name, &address))
            return address;
        if (buckets[table[0] + index - table[1]] & 1)
            break;
    }
    return 0;
}

bool module_has_version(const struct module *module, bool (*test)(const char *version))
{
    const char *strings = dynamic_table(module, DT_STRTAB);
    const char *at = dynamic_table(module, DT_VERDEF);
    for (uintptr_t left = dynamic_value(module, DT_VERDEFNUM); at && left > 0; left--) {
        const ElfW(Verdef) *version = (const void *)at;
        const ElfW(Verdaux) *name = (const void *)(at + version->vd_aux);
        if (!(version->vd_flags & VER_FLG_BASE) && test(strings + name->vda_name))
            return true;
        at += version->vd_next;
    }
    return false;
}

static bool is_first_gomp_version(const char *version)
{
    return strcmp(version, "GOMP_1.0") == 0;
}

bool module_is_runtime(const struct module *module)
{
    return module_has_version(module, is_first_gomp_version);
}

static int match_runtime(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    *search->found = describe(info);
    return module_symbol(search->found, "GOMP_barrier") &&
           !module_holds(search->found, (uintptr_t)match_runtime) && search->to_skip-- == 0;
}

bool module_runtime(int index, struct module *out)
{
    return dl_iterate_phdr(match_runtime, &(struct search){.found = out, .to_skip = index});
}

static enum openmp_use scan_relocations(const struct module *module, ElfW(Sxword) table_tag,
                                        ElfW(Sxword) size_tag, struct module *runtime)
{
    const char *strings = dynamic_table(module, DT_STRTAB);
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const ElfW(Rela) *table = dynamic_table(module, table_tag);
    enum openmp_use use = USE_NONE;
    size_t count = table ? dynamic_value(module, size_tag) / sizeof *table : 0;
    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        const char *name = strings + symbol->st_name;
        if (strncmp(name, "GOMP_", 5) != 0 && strncmp(name, "omp_", 4) != 0)
            continue;
        uintptr_t target;
        memcpy(&target, pointer_into(module, module->bias + table[i].r_offset), sizeof target);
        if (module_at(target, runtime) && module_is_runtime(runtime))
            return USE_BOUND;
        use = USE_UNBOUND;
    }
    return use;
}

enum openmp_use module_openmp_use(const struct module *module, struct module *runtime)
{
    enum openmp_use calls = scan_relocations(module, DT_JMPREL, DT_PLTRELSZ, runtime);
    if (calls == USE_BOUND)
        return calls;
    enum openmp_use others = scan_relocations(module, DT_RELA, DT_RELASZ, runtime);
    return others > calls ? others : calls;
}
