#include "fuzz/handler/case_file.h"

#include "cpu.h"
#include "runtimes/hotspot/attach.h"
#include "runtimes/hotspot/layout.h"
#include "walk/walker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

struct output {
    long fd;
    int error;
};

static void put(struct output *output, const void *bytes, size_t size)
{
    if (output->error)
        return;
    long written = cpu_syscall(SYS_write, output->fd, (long)bytes, (long)size, 0, 0, 0);
    if (written != (long)size)
        output->error = written < 0 ? (int)written : -ENOSPC;
}

static void put_record(struct output *output, enum case_record kind, const void *body, size_t size)
{
    struct case_head head = {kind, (uint32_t)size};
    put(output, &head, sizeof head);
    put(output, body, size);
}

static void put_module(struct output *output, const struct sigwalk_module *module)
{
    struct image_page page = {.address = module->start - module->start % IMAGE_PAGE_SIZE};
    for (; page.address < module->end; page.address += IMAGE_PAGE_SIZE)
        if (walk_copy(page.address, page.bytes, sizeof page.bytes))
            put_record(output, CASE_MODULE_PAGE, &page, sizeof page);
    put_record(output, CASE_MODULE, &module->start, sizeof module->start);
}

static void put_modules(struct output *output)
{
    const struct sigwalk_module *module;
    for (uint32_t id = 1; (module = sigwalk_module_get(id)); id++) {
        struct sigwalk_frame there_now;
        walk_native_frame(module->start + 1, &there_now);
        if (there_now.module == id)
            put_module(output, module);
    }
}

int case_save(const char *path, const struct mutator *mutator, bool with_modules)
{
    long flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    struct output output = {cpu_syscall(SYS_openat, AT_FDCWD, (long)path, flags, 0600, 0, 0), 0};
    if (output.fd < 0)
        return (int)output.fd;
    put(&output, CASE_MAGIC, sizeof CASE_MAGIC);
    if (hotspot_layout())
        put_record(&output, CASE_HOTSPOT, hotspot_layout(), sizeof(struct vm_layout));
    if (with_modules)
        put_modules(&output);
    for (size_t i = 0; i < mutator->image.count; i++)
        put_record(&output, CASE_IMAGE_PAGE, &mutator->image.pages[i], sizeof(struct image_page));
    put_record(&output, CASE_TRIAL, &mutator->trial, sizeof mutator->trial);
    cpu_syscall(SYS_close, output.fd, 0, 0, 0, 0, 0);
    return output.error;
}
