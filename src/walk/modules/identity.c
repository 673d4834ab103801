/* Tells one loaded file from another that takes its place. Another thread may do that between any
 * two reads, and nothing here can hold it off. */
#include "os/handler/hash.h"
#include "walk/modules/modules.h"

#include <limits.h>

enum { HASHED_CFI = 4096 };

static uint64_t hash_range(struct memory *memory, uint64_t hash, uint64_t at, uint64_t size)
{
    for (uint64_t end = at + size, length; at < end; at += length) {
        uint64_t words[16] = {0}, mixed = 0;
        length = sizeof words - at % sizeof words;
        length = length < end - at ? length : end - at;
        memory_read_process(memory, at, words, length);
        for (size_t i = 0; i < sizeof words / sizeof words[0]; i++)
            mixed +=
                hash_step(hash_step(0, i + 1), words[i]); /* independent, so that they overlap */
        hash = hash_step(hash, mixed);
    }
    return hash;
}

/* With no build id, a file is known by its headers and the start of its CFI. */
static uint64_t hash_contents(struct memory *memory, const struct module *module)
{
    uint64_t hash = hash_range(memory, 0, module->file.header, 2 * MEMORY_BLOCK);
    int32_t distance; /* linkers all write the header's pointer to .eh_frame this way */
    if (!memory_read_process(memory, module->tables.header + 4, &distance, sizeof distance))
        return hash;
    uint64_t frames = module->tables.header + 4 + (uint64_t)distance;
    uint64_t size = module->cfi_start + module->cfi_size - frames;
    return hash_range(memory, hash, frames, size < HASHED_CFI ? size : HASHED_CFI);
}

/* Covers all that is kept, so that a description mixed from two files equals neither's. */
static uint64_t hash_module(struct memory *memory, const struct module *module, size_t *path_size)
{
    const struct sigwalk_module *info = &module->info;
    const uint64_t layout[] = {info->start,
                               info->end,
                               info->bias,
                               module->entry,
                               module->dynamic,
                               module->code_start,
                               module->code_size,
                               module->cfi_start,
                               module->cfi_size,
                               module->build_id_prefix,
                               module->build_id_address,
                               module->tables.header};
    uint64_t hash = module->build_id_address ? 0 : hash_contents(memory, module);
    uint8_t byte;
    /* Other processes may share an entry, but not with this one, whose files are read directly. */
    hash = hash_step(hash, memory->process ? 1 + module->file.role : 0);
    for (size_t i = 0; i < sizeof layout / sizeof layout[0]; i++)
        hash = hash_step(hash, layout[i]);
    for (size_t i = 0; i < info->build_id_size; i++)
        if (memory_read_process(memory, (uint64_t)info->build_id + i, &byte, 1))
            hash = hash_step(hash, byte);
    size_t length = 0;
    for (;
         length < PATH_MAX && memory_read_own(memory, module->file.path + length, &byte, 1) && byte;
         length++)
        hash = hash_step(hash, byte);
    *path_size = length + 1;
    return hash;
}

size_t identity_read(struct memory *memory, const struct loaded_file *file, struct module *module)
{
    size_t path_size = 0;
    memory_forget(memory);
    if (elf_describe(memory, file, module))
        module->identity = hash_module(memory, module, &path_size);
    return path_size;
}

static bool is_file(struct memory *memory, const struct module *module,
                    const struct loaded_file *file)
{
    struct module now;
    return identity_read(memory, file, &now) && now.identity == module->identity;
}

bool identity_holds(struct memory *memory, const struct module *module)
{
    struct loaded_file file;
    return is_file(memory, module,
                   loader_find(memory, module->file.header, &file) ? &file : &module->file);
}

/* The loader frees a file's name only after it has stopped listing the file. */
bool identity_confirm(struct memory *memory, const struct module *module)
{
    struct loaded_file before, after;
    size_t path_size;
    if (memory->process)
        return identity_holds(memory, module);
    return hash_module(memory, module, &path_size) == module->identity &&
           loader_find(memory, module->file.header, &before) && is_file(memory, module, &before) &&
           loader_find(memory, module->file.header, &after) && after.path == before.path;
}
