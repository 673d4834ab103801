/* Reads the headers of a loaded ELF file. */
#include "walk/modules/modules.h"

#include <elf.h>
#include <string.h>

enum { MAX_BUILD_ID = 64, MAX_NOTES = 64, MAX_DYNAMIC_TAGS = 1024 };

bool elf_read_segment(struct memory *memory, const struct loaded_file *file, size_t index,
                      Elf64_Phdr *segment)
{
    return memory_read_process(memory, file->segments + index * sizeof *segment, segment,
                               sizeof *segment);
}

bool elf_find_segment(struct memory *memory, const struct loaded_file *file, uint32_t type,
                      uint64_t *address)
{
    Elf64_Phdr segment;
    for (size_t i = 0; i < file->segment_count && i < MAX_SEGMENTS; i++) {
        if (!elf_read_segment(memory, file, i, &segment))
            return false;
        *address = segment.p_vaddr;
        if (segment.p_type == type)
            return true;
    }
    return false;
}

static uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & -alignment;
}

static void read_notes(struct memory *memory, struct module *module, const Elf64_Phdr *segment)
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
        module->is_go |= !memcmp(note.name, "Go", 3);
        if (!module->info.build_id && note.header.n_type == NT_GNU_BUILD_ID &&
            !memcmp(note.name, "GNU", 4) && size <= MAX_BUILD_ID) {
            module->info.build_id = (const uint8_t *)value;
            module->info.build_id_size = size;
            if (size >= sizeof module->build_id_prefix &&
                memory_read_process(memory, value, &module->build_id_prefix,
                                    sizeof module->build_id_prefix))
                module->build_id_address = value;
        }
        at = align_up(value + size, alignment);
    }
}

/* The first pass: the range and the address of the CFI. */
static bool measure(struct memory *memory, struct module *module)
{
    uint64_t first = UINT64_MAX, end = 0, frame_header = 0, bias = module->file.bias;
    Elf64_Phdr segment;
    for (size_t i = 0; i < module->file.segment_count; i++) {
        if (!elf_read_segment(memory, &module->file, i, &segment))
            return false;
        if (segment.p_type == PT_LOAD && segment.p_vaddr < first)
            first = segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_vaddr + segment.p_memsz > end)
            end = segment.p_vaddr + segment.p_memsz;
        if (segment.p_type == PT_GNU_EH_FRAME && segment.p_memsz)
            frame_header = segment.p_vaddr;
    }
    module->info.bias = bias;
    module->info.start = module->file.header = bias + first - first % MEMORY_PAGE;
    module->info.end = bias + end;
    module->tables.header = frame_header ? bias + frame_header : 0;
    return first < end && module->info.start < module->info.end;
}

static void note_segment(struct memory *memory, struct module *module, const Elf64_Phdr *segment)
{
    uint64_t start = module->info.bias + segment->p_vaddr;
    if (segment->p_type == PT_NOTE)
        read_notes(memory, module, segment);
    if (segment->p_type == PT_DYNAMIC)
        module->dynamic = start;
    if (segment->p_type != PT_LOAD)
        return;
    if (segment->p_flags & PF_X) {
        if (!module->code_size)
            module->code_start = module->tables.text = start;
        module->code_size = start + segment->p_filesz - module->code_start;
    }
    if (segment->p_flags & PF_R &&
        range_holds(start, segment->p_filesz, module->tables.header, 1)) {
        module->cfi_start = start;
        module->cfi_size = segment->p_filesz;
    }
}

static bool read_header(struct memory *memory, uint64_t address, Elf64_Ehdr *header)
{
    return memory_read_process(memory, address, header, sizeof *header) &&
           !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_phentsize == sizeof(Elf64_Phdr);
}

/* Whether the program headers agree that they are loaded where `file` has them. Sets the bias. */
static bool are_in_place(struct memory *memory, struct loaded_file *file, uint64_t offset)
{
    Elf64_Phdr segment;
    uint64_t first;
    if (!elf_find_segment(memory, file, PT_LOAD, &first))
        return false;
    file->bias = file->header - (first - first % MEMORY_PAGE);
    for (size_t i = 0; i < file->segment_count && elf_read_segment(memory, file, i, &segment); i++)
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz &&
            file->bias + segment.p_vaddr + (offset - segment.p_offset) == file->segments)
            return true;
    return false;
}

/* e_phoff is an offset in the file. BOLT and patchelf move the headers to a later segment, which
 * may be loaded further from the start than it is stored, though by whole pages. */
static bool locate_segments(struct memory *memory, struct loaded_file *file)
{
    Elf64_Ehdr header;
    if (!read_header(memory, file->header, &header) || header.e_phnum > MAX_SEGMENTS)
        return false;
    file->segment_count = header.e_phnum;
    file->segments = file->header + header.e_phoff;
    if (are_in_place(memory, file, header.e_phoff))
        return true;
    file->segments = file->header + elf_stored_segments_place(memory, file, &header);
    return are_in_place(memory, file, header.e_phoff);
}

bool elf_describe(struct memory *memory, const struct loaded_file *file, struct module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    *module = (struct module){.info.size = sizeof module->info, .file = *file};
    if ((!file->segments && !locate_segments(memory, &module->file)) ||
        module->file.segment_count > MAX_SEGMENTS || !measure(memory, module))
        return false;
    for (size_t i = 0; i < module->file.segment_count; i++) {
        if (!elf_read_segment(memory, &module->file, i, &segment))
            return false;
        note_segment(memory, module, &segment);
    }
    if (read_header(memory, module->file.header, &header))
        module->entry = module->info.bias + header.e_entry;
    else if (file->role == MODULE_PROGRAM && !memory->process)
        module->entry = process_start()->entry;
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
