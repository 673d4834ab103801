/* Runs code from files that have no name, or soon lose it. FILE is the library or program. */
#include "scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

static int unpack(int fd)
{
    int from = open(getenv("FILE"), O_RDONLY);
    CHECK(from >= 0 && fd >= 0 && sendfile(fd, from, NULL, 1 << 30) > 0, "%s", strerror(errno));
    return fd;
}

static void run_plugin(void *library)
{
    CHECK(library, "%s", dlerror());
    ((void (*)(int))dlsym(library, "plugin_run"))(300);
}

/* As a jar's native code is. */
SCENARIO(deleted_library)
{
    close(unpack(creat("unpacked", 0700)));
    void *library = dlopen("./unpacked", RTLD_NOW);
    CHECK_OK(unlink("unpacked"));
    run_plugin(library);
}

SCENARIO(library_in_memory)
{
    char path[32];
    memfd_create("code", 0); /* another file of the same name */
    int fd = unpack(memfd_create("code", 0));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    void *library = dlopen(path, RTLD_NOW);
    close(fd);
    run_plugin(library);
    dlclose(library);
}

SCENARIO(program_in_memory)
{
    char *arguments[] = {"work", "compute", "300", NULL};
    fexecve(unpack(memfd_create("code", MFD_CLOEXEC)), arguments, environ);
    CHECK(false, "exec: %s", strerror(errno));
}

/* Copies all that lies before the program's data, its headers too, to anonymous memory. */
static int move_code(struct dl_phdr_info *program, size_t info_size, void *unused)
{
    (void)info_size, (void)unused;
    size_t page = (size_t)getpagesize(), size = 0;
    for (const ElfW(Phdr) *at = program->dlpi_phdr; at < program->dlpi_phdr + program->dlpi_phnum;
         at++)
        if (at->p_type == PT_LOAD && !(at->p_flags & PF_W))
            size = (at->p_vaddr + at->p_memsz + page - 1) & -page;
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, (void *)program->dlpi_addr, size);
    CHECK_OK(mprotect(copy, size, PROT_READ | PROT_EXEC));
    CHECK(mremap(copy, size, size, MREMAP_FIXED | MREMAP_MAYMOVE, program->dlpi_addr) != MAP_FAILED,
          "mremap: %s", strerror(errno));
    return 1;
}

SCENARIO(code_on_huge_pages)
{
    dl_iterate_phdr(move_code, NULL);
    burn(300);
}
