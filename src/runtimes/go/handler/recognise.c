/* Finds Go's tables in a module's memory. Sections would need its file, which may be gone. */
#include "runtimes/go/handler/site.h"
#include "walk_reader.h"

#include <elf.h>
#include <string.h>

enum { WORD = 8, MAX_SEGMENTS = 64, MAX_NOTES = 16, CHUNK_WORDS = 64 };

static const char build_info_magic[] = "\xff Go buildinf:";

struct module_view {
    struct go_view view;
    const struct sigwalk_module *module;
    Elf64_Ehdr header;
};

static bool read_segment(const struct module_view *file, unsigned index, Elf64_Phdr *segment)
{
    uint64_t place = file->module->start + file->header.e_phoff + index * sizeof *segment;
    if (!sigwalk_read(file->view.walk, place, segment, sizeof *segment))
        return false;
    segment->p_vaddr += file->module->bias;
    return true;
}

static bool is_data(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && segment->p_flags & PF_W;
}

static bool has_go_note(const struct go_view *view, const Elf64_Phdr *segment)
{
    struct {
        Elf64_Nhdr head;
        char name[4];
    } note;
    uint64_t offset = 0;
    for (unsigned i = 0; i < MAX_NOTES && offset + sizeof note <= segment->p_filesz &&
                         sigwalk_read(view->walk, segment->p_vaddr + offset, &note, sizeof note);
         i++) {
        if (memcmp(note.name, "Go", 3) == 0)
            return true;
        offset += sizeof note.head + ((note.head.n_namesz + 3ULL) & ~3ULL) +
                  ((note.head.n_descsz + 3ULL) & ~3ULL);
    }
    return false;
}

static bool starts_with_build_info(const struct go_view *view, uint64_t address)
{
    char text[sizeof build_info_magic - 1];
    return sigwalk_read(view->walk, address, text, sizeof text) &&
           memcmp(text, build_info_magic, sizeof text) == 0;
}

/* Quick, since every module is asked. A build with `-buildid=` has no note. */
static bool may_be_go(const struct module_view *file, uint32_t module)
{
    Elf64_Phdr segment;
    for (unsigned i = 0; i < file->header.e_phnum && read_segment(file, i, &segment); i++) {
        if (segment.p_type == PT_NOTE
                ? has_go_note(&file->view, &segment)
                : is_data(&segment) && starts_with_build_info(&file->view, segment.p_vaddr))
            return true;
    }
    struct sigwalk_range symbol;
    return sigwalk_find_symbol(file->view.walk, module, "_cgo_topofstack", &symbol);
}

/* The runtime's `moduledata` starts with the address of the tables' header, and then the slice of
 * names, which follow that header. */
static bool is_module_data(const struct module_view *file, uint64_t address, uint64_t first_word)
{
    enum { HEADER_MAGIC = 0xfffffff, MAX_HEADER_SIZE = 256 };
    const struct sigwalk_module *module = file->module;
    return first_word - module->start < module->end - module->start &&
           go_word(&file->view, address + WORD) - first_word - 1 < MAX_HEADER_SIZE &&
           go_word(&file->view, address + 2 * WORD) == go_word(&file->view, address + 3 * WORD) &&
           go_u32(&file->view, first_word) >> 4 == HEADER_MAGIC;
}

struct landmarks {
    uint64_t build_info, module_data;
};

static void search_segment(const struct module_view *file, const Elf64_Phdr *segment,
                           struct landmarks *found)
{
    uint64_t words[CHUNK_WORDS], magic, end = segment->p_vaddr + segment->p_filesz;
    memcpy(&magic, build_info_magic, sizeof magic);
    for (uint64_t chunk = segment->p_vaddr & ~(sizeof words - 1);
         chunk < end && chunk < file->module->end && !(found->build_info && found->module_data) &&
         sigwalk_read(file->view.walk, chunk, words, sizeof words);
         chunk += sizeof words) {
        for (size_t i = 0; i < CHUNK_WORDS; i++) {
            uint64_t address = chunk + i * WORD;
            if (!found->build_info && words[i] == magic &&
                starts_with_build_info(&file->view, address))
                found->build_info = address;
            else if (!found->module_data && is_module_data(file, address, words[i]))
                found->module_data = address;
        }
    }
}

/* Returns the minor version, or 0. */
static unsigned read_version(const struct go_view *view, uint64_t build_info,
                             char text[GO_VERSION_SIZE])
{
    enum { FLAGS = 15, HAS_TEXT = 2, TEXT = 32 };
    uint64_t address = build_info + TEXT;
    uint32_t length = go_byte(view, build_info + FLAGS) & HAS_TEXT ? go_varint(view, &address) : 0;
    memset(text, 0, GO_VERSION_SIZE);
    length = length < GO_VERSION_SIZE ? length : GO_VERSION_SIZE - 1;
    if (!sigwalk_read(view->walk, address, text, length) || memcmp(text, "go1.", 4) != 0)
        return 0;
    unsigned minor = 0;
    for (size_t i = 4; i < 7 && text[i] >= '0' && text[i] <= '9'; i++)
        minor = minor * 10 + (unsigned)(text[i] - '0');
    return minor;
}

static bool read_module_data(const struct module_view *file, uint64_t data,
                             struct go_program *program)
{
    const struct go_view *view = &file->view;
    /* Go 1.20 added the bounds of coverage counters, and 1.26 the end of the tables. */
    uint64_t types = data + (program->version < 20 ? 280 : 296);
    uint64_t type_index = types + (program->version < 26 ? 56 : 64);
    program->names = go_word(view, data + 8);
    program->units = go_word(view, data + 32);
    program->files = go_word(view, data + 56);
    program->pc_values = go_word(view, data + 80);
    program->functions = go_word(view, data + 104);
    program->function_index = go_word(view, data + 128);
    program->function_count = go_word(view, data + 136) - 1; /* the last row only marks the end */
    program->buckets = go_word(view, data + 152);
    program->code = (struct sigwalk_range){go_word(view, data + 160), go_word(view, data + 168)};
    program->text = go_word(view, data + 176);
    program->types = (struct sigwalk_range){go_word(view, types), go_word(view, types + 8)};
    program->function_data = go_word(view, types + 24);
    program->type_index = go_word(view, type_index);
    program->type_count = go_word(view, type_index + 8);
    uint8_t format = go_byte(view, go_word(view, data));
    return format == (program->version < 20 ? 0xf0 : 0xf1) &&
           program->function_data - file->module->start < file->module->end - file->module->start;
}

enum go_finding go_recognise(struct sigwalk_walk *walk, uint32_t module, struct go_program *program,
                             char version[GO_VERSION_SIZE])
{
    uint32_t work = 0;
    struct module_view file = {{program, walk, &work}, sigwalk_module_get(module), {.e_phnum = 0}};
    if (!file.module || !sigwalk_read(walk, file.module->start, &file.header, sizeof file.header) ||
        file.header.e_phnum > MAX_SEGMENTS || !may_be_go(&file, module))
        return NOT_GO;
    struct landmarks found = {0, 0};
    Elf64_Phdr segment;
    for (unsigned i = file.header.e_phnum; i-- > 0;) {
        if (read_segment(&file, i, &segment) && is_data(&segment))
            search_segment(&file, &segment, &found);
    }
    if (!found.build_info)
        return NOT_GO;
    program->version = read_version(&file.view, found.build_info, version);
    program->cpu = cpu_go_conventions(program->version);
    bool is_known = program->version >= OLDEST_GO && program->version <= NEWEST_GO &&
                    found.module_data && read_module_data(&file, found.module_data, program) &&
                    go_read_offsets(&file.view, &program->offsets);
    if (!is_known)
        return UNKNOWN_GO;
    struct cpu_reader code = reader_of_walk(walk);
    program->g_offset =
        cpu_go_g_offset(&code, go_find_assembly(&file.view, program->cpu.g_accessor));
    return KNOWN_GO;
}
