/* Reads the headers of a loaded ELF file. */
#include "walk/modules/modules.h"

#include <elf.h>
#include <string.h>

enum { MAX_BUILD_ID = 64, MAX_NOTES = 64, MAX_SEGMENTS = 256, MAX_DYNAMIC_TAGS = 1024 };

static bool read_segment(struct memory *memory, const struct module *module,
                         const Elf64_Ehdr *header, size_t index, Elf64_Phdr *segment)
{
    return memory_read_process(memory,
                               module->file.header + header->e_phoff + index * sizeof *segment,
                               segment, sizeof *segment);
}

static uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & -alignment;
}

static void find_build_id(struct memory *memory, struct module *module, const Elf64_Phdr *segment)
{
    uint64_t at = module->info.bias + segment->p_vaddr, end = at + segment->p_filesz;
    uint64_t alignment = segment->p_align == 8 ? 8 : 4;
    struct {
        Elf64_Nhdr header;
        char name[4];
    } note;
    for (unsigned count = 0; count < MAX_NOTES && at + sizeof note < end; count++) {
        if (!memory_read_process(memory, at, &note, sizeof note))
            return;
        uint64_t value = align_up(at + sizeof note.header + note.header.n_namesz, alignment);
        size_t size = note.header.n_descsz;
        if (note.header.n_type == NT_GNU_BUILD_ID && !memcmp(note.name, "GNU", 4) &&
            size <= MAX_BUILD_ID) {
            module->info.build_id = (const uint8_t *)value;
            module->info.build_id_size = size;
            if (size >= sizeof module->build_id_prefix &&
                memory_read_process(memory, value, &module->build_id_prefix,
                                    sizeof module->build_id_prefix))
                module->build_id_address = value;
            return;
        }
        at = align_up(value + size, alignment);
    }
}

/* The first pass: the range, the bias and the address of the CFI. */
static bool measure(struct memory *memory, const Elf64_Ehdr *header, struct module *module)
{
    uint64_t first = UINT64_MAX, end = 0, frame_header = 0;
    Elf64_Phdr segment;
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (!read_segment(memory, module, header, i, &segment))
            return false;
        if (segment.p_type == PT_LOAD && first == UINT64_MAX)
            first = segment.p_vaddr - segment.p_offset;
        if (segment.p_type == PT_LOAD && segment.p_vaddr + segment.p_memsz > end)
            end = segment.p_vaddr + segment.p_memsz;
        if (segment.p_type == PT_GNU_EH_FRAME && segment.p_memsz)
            frame_header = segment.p_vaddr;
    }
    module->info.bias = module->file.header - first;
    module->info.start = module->file.header;
    module->info.end = module->info.bias + end;
    module->tables.header = frame_header ? module->info.bias + frame_header : 0;
    module->entry = module->info.bias + header->e_entry;
    return first < end && module->info.start < module->info.end;
}

static void note_segment(struct memory *memory, struct module *module, const Elf64_Phdr *segment)
{
    uint64_t start = module->info.bias + segment->p_vaddr;
    if (segment->p_type == PT_NOTE && !module->info.build_id)
        find_build_id(memory, module, segment);
    if (segment->p_type == PT_DYNAMIC)
        module->dynamic = start;
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R))
        return;
    if (segment->p_flags & PF_X && !module->code_size) {
        module->code_start = module->tables.text = start;
        module->code_size = segment->p_filesz;
    }
    if (range_holds(start, segment->p_filesz, module->tables.header, 1)) {
        module->cfi_start = start;
        module->cfi_size = segment->p_filesz;
    }
}

bool elf_describe(struct memory *memory, const struct loaded_file *file, struct module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    *module = (struct module){.info.size = sizeof module->info, .file = *file};
    if (!memory_read_process(memory, file->header, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment ||
        header.e_phnum > MAX_SEGMENTS || !measure(memory, &header, module))
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!read_segment(memory, module, &header, i, &segment))
            return false;
        note_segment(memory, module, &segment);
    }
    return true;
}

uint64_t elf_dynamic_value(struct memory *memory, uint64_t dynamic, int64_t tag)
{
    Elf64_Dyn item;
    for (size_t i = 0; i < MAX_DYNAMIC_TAGS; i++) {
        if (!memory_read_process(memory, dynamic + i * sizeof item, &item, sizeof item) ||
            item.d_tag == DT_NULL)
            break;
        if (item.d_tag == tag)
            return item.d_un.d_val;
    }
    return 0;
}

bool elf_is_runtime_stub(struct memory *memory, const struct module *module, uint64_t pc)
{
    enum { STUB_SIZE = 64, MAX_DESTRUCTORS = 16 };
    uint64_t bias = module->info.bias, dynamic = module->dynamic, destructor;
    if (pc - bias - elf_dynamic_value(memory, dynamic, DT_INIT) < STUB_SIZE ||
        pc - bias - elf_dynamic_value(memory, dynamic, DT_FINI) < STUB_SIZE)
        return true;
    uint64_t array = bias + elf_dynamic_value(memory, dynamic, DT_FINI_ARRAY);
    uint64_t count = elf_dynamic_value(memory, dynamic, DT_FINI_ARRAYSZ) / sizeof destructor;
    for (uint64_t i = 0; i < count && i < MAX_DESTRUCTORS; i++)
        if (memory_read_process(memory, array + i * 8, &destructor, sizeof destructor) &&
            pc - destructor < STUB_SIZE)
            return true;
    return false;
}
