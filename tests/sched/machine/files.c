/* src/sys/shm.h on the virtual machine. A file has a fixed place in memory, which every mapping of
 * it returns, and nothing is reused within a run. Only giving a file its name orders memory. */
#include "machine/machine.h"
#include "sys/shm.h"

#include <stdio.h>

enum { FILES = 16, FILE_BYTES = 1 << 19, MAPPINGS = 64, NAME_SIZE = 32, FIRST_DESCRIPTOR = 3 };

static _Alignas(4096) char contents[FILES][FILE_BYTES];

static struct {
    struct file {
        size_t size;
        char name[NAME_SIZE];       /* empty if it has none */
        _Atomic uint32_t published; /* carries ordering from its creator to its openers */
    } files[FILES];
    unsigned file_count;
    struct mapping {
        const struct process *process; /* NULL once it is unmapped */
        const char *start;
        size_t size;
    } mappings[MAPPINGS];
    unsigned mapping_count;
    unsigned descriptors[MACHINE_PROCESSES]; /* how many each has open */
} shm;

#define require(condition)                                                                         \
    ((condition) ? (void)0 : driver_assert_failed(__FILE__, __LINE__, #condition))

void machine_reset_files(void)
{
    for (unsigned i = 0; i < shm.file_count; i++)
        memset(contents[i], 0, shm.files[i].size);
    memset(&shm, 0, sizeof shm);
}

bool machine_is_in_a_file(const void *address)
{
    return (uintptr_t)address - (uintptr_t)contents < sizeof contents;
}

bool machine_is_mapped(const void *address, size_t size)
{
    size_t offset = (uintptr_t)address - (uintptr_t)contents;
    if (offset % FILE_BYTES + size > shm.files[offset / FILE_BYTES].size)
        return false;
    for (const struct mapping *m = shm.mappings; m < shm.mappings + shm.mapping_count; m++)
        if (m->process == machine.current->process && (const char *)address >= m->start &&
            (const char *)address + size <= m->start + m->size)
            return true;
    return false;
}

bool machine_uses_files(const struct process *process)
{
    for (unsigned i = 0; i < shm.mapping_count; i++)
        if (shm.mappings[i].process == process)
            return true;
    return shm.descriptors[process->index] > 0;
}

static struct file *find(const char *name)
{
    for (unsigned i = 0; i < shm.file_count; i++)
        if (strcmp(shm.files[i].name, name) == 0)
            return &shm.files[i];
    return NULL;
}

bool machine_name_exists(const char *name)
{
    return find(name) != NULL;
}

static struct file *file_of(const struct sys_shm *file)
{
    require(file->fd >= FIRST_DESCRIPTOR);
    return &shm.files[file->fd - FIRST_DESCRIPTOR];
}

static char *contents_of(const struct file *file)
{
    return contents[file - shm.files];
}

static void open_file(struct sys_shm *out, const struct file *file)
{
    *out = (struct sys_shm){.fd = FIRST_DESCRIPTOR + (int)(file - shm.files)};
    shm.descriptors[machine.current->process->index]++;
}

static bool refuse(int error)
{
    errno = error;
    return false;
}

bool sys_shm_open(struct sys_shm *file, const char *name, size_t *size, void *head,
                  size_t head_size)
{
    driver_call("opens a name", NULL, CALLER);
    struct file *found = find(name);
    if (!found)
        return refuse(ENOENT);
    machine_on_word(LOAD, &found->published, 0, ACQUIRE); /* pairs with sys_shm_publish() */
    open_file(file, found);
    *size = found->size;
    memcpy(head, contents_of(found), head_size < *size ? head_size : *size);
    return true;
}

bool sys_shm_create(struct sys_shm *file, size_t size)
{
    require(shm.file_count < FILES && size <= FILE_BYTES);
    shm.files[shm.file_count].size = size;
    open_file(file, &shm.files[shm.file_count++]);
    return true;
}

void sys_shm_close(struct sys_shm *file)
{
    shm.descriptors[machine.current->process->index]--;
    file->fd = 0;
}

bool sys_shm_publish(const struct sys_shm *file, const char *name)
{
    driver_call("links a name", file_of(file), CALLER);
    if (find(name))
        return refuse(EEXIST);
    machine_on_word(STORE, &file_of(file)->published, 1, RELEASE); /* pairs with sys_shm_open() */
    require(snprintf(file_of(file)->name, NAME_SIZE, "%s", name) < NAME_SIZE);
    return true;
}

bool sys_shm_has_name(const struct sys_shm *file, const char *name)
{
    driver_call("looks up a name", file_of(file), CALLER);
    return find(name) == file_of(file);
}

bool sys_shm_unlink(const char *name)
{
    driver_call("unlinks a name", NULL, CALLER);
    struct file *found = find(name);
    if (!found)
        return refuse(ENOENT);
    found->name[0] = '\0';
    return true;
}

void *sys_shm_map(const struct sys_shm *file, uint64_t offset, size_t size)
{
    require(shm.mapping_count < MAPPINGS && offset + size <= FILE_BYTES);
    char *start = contents_of(file_of(file)) + offset;
    shm.mappings[shm.mapping_count++] = (struct mapping){machine.current->process, start, size};
    return start;
}

void sys_shm_unmap(void *memory, size_t size)
{
    struct mapping *m = shm.mappings;
    for (; m->process != machine.current->process || m->start != memory || m->size != size; m++)
        require(m + 1 < shm.mappings + shm.mapping_count);
    m->process = NULL;
}

bool sys_shm_allocate(const struct sys_shm *file, uint64_t offset, size_t size)
{
    require(offset + size <= FILE_BYTES);
    if (file_of(file)->size < offset + size)
        file_of(file)->size = offset + size;
    return true;
}

/* To the race detector it is a write, which the caller needs no mapping for. */
void sys_shm_discard(const struct sys_shm *file, uint64_t offset, size_t size)
{
    driver_call("discards pages", file_of(file), CALLER);
    void *memory = sys_shm_map(file, offset, size);
    driver_plain(memory, size, true, CALLER);
    memset(memory, 0, size);
    sys_shm_unmap(memory, size);
}

bool sys_shm_commit(void *memory, size_t size)
{
    (void)memory, (void)size;
    return true;
}

void sys_shm_skip_in_dumps(void *memory, size_t size)
{
    (void)memory, (void)size;
}
