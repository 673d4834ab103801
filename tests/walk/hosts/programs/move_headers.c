/* usage: move_headers FILE DISTANCE
 * Moves an ELF file's program headers to its end, and wipes the old ones, as BOLT and patchelf may.
 * They get a segment of their own, DISTANCE bytes past the last, or none if that is 0. */
#include "work.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 32 };

static size_t round_up(size_t size)
{
    return (size + PAGE - 1) & -(size_t)PAGE;
}

int main(int count, char **arguments)
{
    static const Elf64_Phdr wiped[MAX_SEGMENTS];
    Elf64_Phdr segments[MAX_SEGMENTS];
    Elf64_Ehdr header;
    CHECK(count == 3);
    int fd = open(arguments[1], O_RDWR);
    CHECK(read(fd, &header, sizeof header) == sizeof header && header.e_phnum < MAX_SEGMENTS);
    size_t size = header.e_phnum * sizeof segments[0], end = 0;
    CHECK(pread(fd, segments, size, (off_t)header.e_phoff) == (ssize_t)size);
    CHECK(pwrite(fd, wiped, size, (off_t)header.e_phoff) == (ssize_t)size);
    for (size_t i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            end = segments[i].p_vaddr + segments[i].p_memsz;

    size_t distance = strtoul(arguments[2], NULL, 0), address = round_up(end) + distance;
    header.e_phoff = round_up((size_t)lseek(fd, 0, SEEK_END));
    size += distance ? sizeof segments[0] : 0;
    Elf64_Phdr own = {PT_LOAD, PF_R, header.e_phoff, address, address, size, size, PAGE};
    if (distance)
        segments[header.e_phnum++] = own;
    own.p_type = PT_PHDR;
    if (segments[0].p_type == PT_PHDR)
        segments[0] = own;
    CHECK(pwrite(fd, segments, size, (off_t)header.e_phoff) == (ssize_t)size);
    CHECK(pwrite(fd, &header, sizeof header, 0) == sizeof header);
    return 0;
}
