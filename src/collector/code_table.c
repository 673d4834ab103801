#include "collector/code_table.h"

#include "collector/module_place.h"
#include "walk/walker.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>

struct known_module {
    struct sigwalk_module info;
    struct module_place place;
    uint8_t build_id[UINT8_MAX];
};

static void free_module(void *data)
{
    struct known_module *module = data;
    module_place_release(&module->place);
    g_free(module);
}

static void free_name(void *data)
{
    struct sigwalk_name *name = data;
    const char *parts[] = {name->holder, name->method, name->signature, name->file};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_free((char *)parts[i]);
    g_free(name);
}

static void *find(GHashTable *table, uint32_t id)
{
    return g_hash_table_lookup(table, GUINT_TO_POINTER(id));
}

static const struct sigwalk_module *get_module(void *table, uint32_t id)
{
    return find(((struct code_table *)table)->modules, id);
}

static const struct sigwalk_name *get_name(void *table, uint32_t id)
{
    return find(((struct code_table *)table)->names, id);
}

static const char *get_runtime(void *table, uint32_t id)
{
    return find(((struct code_table *)table)->runtimes, id);
}

static void find_file(void *table, uint32_t id, struct module_file *file)
{
    const struct known_module *module = find(((struct code_table *)table)->modules, id);
    module_place_describe(&module->place, file);
}

static bool read_process(void *table, uint64_t address, void *buffer, size_t size)
{
    struct iovec to = {buffer, size}, from = {(void *)address, size};
    return process_vm_readv(((struct code_table *)table)->pid, &to, 1, &from, 1, 0) ==
           (ssize_t)size;
}

/* Its first page holds its build id, unless the file has an unusual layout. */
static bool is_still_loaded(struct code_table *table, const struct sigwalk_module *module)
{
    char page[4096];
    return table->pid && read_process(table, module->start, page, sizeof page) &&
           memmem(page, sizeof page, module->build_id, module->build_id_size);
}

static void visit_exports(void *data, uint32_t id, export_visitor *visit, void *visit_data)
{
    struct code_table *table = data;
    const struct known_module *module = find(table->modules, id);
    /* Every process has the same vDSO, so ours serves, even for one that has ended. */
    if (strcmp(module->place.path, "[vdso]") == 0) {
        struct sigwalk_frame own;
        walk_native_frame(getauxval(AT_SYSINFO_EHDR), &own);
        if (own.module)
            walk_visit_exports(own.module, visit, visit_data);
    } else if (is_still_loaded(table, &module->info)) {
        struct sigwalk_reader reader = {sizeof reader, read_process, table};
        walk_visit_exports_through(&module->info, &reader, visit, visit_data);
    }
}

void code_table_init(struct code_table *table, pid_t pid, const char *program)
{
    *table = (struct code_table){
        .lookup = {get_module, get_name, get_runtime, find_file, visit_exports, sigwalk_stop_name,
                   table},
        .pid = pid,
        .program = g_strdup(program),
        .modules = g_hash_table_new_full(NULL, NULL, NULL, free_module),
        .names = g_hash_table_new_full(NULL, NULL, NULL, free_name),
        .runtimes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
}

void code_table_release(struct code_table *table)
{
    g_free(table->program);
    g_hash_table_unref(table->modules);
    g_hash_table_unref(table->names);
    g_hash_table_unref(table->runtimes);
}

static struct known_module *new_module(const struct code_table *table,
                                       const struct definition *definition, const uint8_t *build_id,
                                       const char *path)
{
    struct known_module *module = g_new0(struct known_module, 1);
    module->info = (struct sigwalk_module){
        .size = sizeof module->info,
        .build_id = memcpy(module->build_id, build_id, definition->build_id_size),
        .build_id_size = definition->build_id_size,
        .bias = definition->bias,
        .start = definition->start,
        .end = definition->end};
    module->info.path = path;
    module->place = module_place_find(table->pid, &module->info, table->program);
    module->info.path = module->place.path;
    return module;
}

static struct sigwalk_name *new_name(const char *const *texts)
{
    struct sigwalk_name name = {sizeof name, g_strdup(texts[0]), g_strdup(texts[1]),
                                g_strdup(texts[2]), g_strdup(texts[3])};
    return g_memdup2(&name, sizeof name);
}

bool code_table_define(struct code_table *table, const struct definition *definition,
                       const uint8_t *build_id, const char *const *texts)
{
    uint32_t id = definition->id;
    void *key = GUINT_TO_POINTER(id);
    if (definition->kind == DEFINE_MODULE && id < MAX_MODULE_ID) {
        if (!find(table->modules, id))
            g_hash_table_insert(table->modules, key,
                                new_module(table, definition, build_id, *texts));
    } else if (definition->kind == DEFINE_NAME && id < MAX_NAME_ID) {
        if (!find(table->names, id))
            g_hash_table_insert(table->names, key, new_name(texts));
    } else if (definition->kind == DEFINE_RUNTIME && id < MAX_RUNTIME_ID) {
        g_hash_table_insert(table->runtimes, key, g_strdup(*texts));
    } else {
        return false;
    }
    return true;
}
