#include "check/ours.h"

#include "walk/cfi/cfi_scanner.h"

static bool fetch_segment(struct cfi_source *source, uint64_t address)
{
    const struct binary *binary = ((struct our_decoder *)source)->binary;
    GElf_Phdr segment;
    if (!binary_find_segment(binary, PT_LOAD, address, &segment))
        return false;
    source->bytes = (const uint8_t *)elf_rawfile(binary->elf, NULL) + segment.p_offset;
    source->address = segment.p_vaddr;
    source->size = segment.p_filesz;
    return true;
}

void ours_open(struct our_decoder *decoder, const struct binary *binary)
{
    GElf_Phdr segment;
    GElf_Shdr section;
    *decoder = (struct our_decoder){.source.fetch = fetch_segment, .binary = binary};
    if (binary_find_segment(binary, PT_GNU_EH_FRAME, 0, &segment))
        decoder->tables.header = segment.p_vaddr;
    if (binary_find_section(binary, ".eh_frame", &section)) {
        decoder->tables.frames = section.sh_addr;
        decoder->tables.frames_end = section.sh_addr + section.sh_size;
    }
}

bool ours_find(struct our_decoder *decoder, uint64_t pc)
{
    decoder->source.budget = UINT32_MAX;
    return cfi_find_entry(&decoder->source, &decoder->tables, pc, &decoder->entry) == CFI_OK;
}

bool ours_select(struct our_decoder *decoder, uint64_t offset, uint64_t pc)
{
    uint64_t address = decoder->tables.frames + offset;
    struct cfi_tables one_entry = {.frames = address, .frames_end = address + 1};
    decoder->source.budget = UINT32_MAX;
    return cfi_find_entry(&decoder->source, &one_entry, pc, &decoder->entry) == CFI_OK;
}

static struct rule expression_rule(struct cfi_source *source, enum cfi_kind kind, uint64_t address)
{
    struct cfi_scanner scanner = {source, address, UINT64_MAX, false};
    uint64_t size = scanner_uleb(&scanner), offset = scanner.at - source->address;
    if (scanner.failed || size > source->size - offset)
        return (struct rule){.kind = kind};
    return (struct rule){
        .kind = kind, .expression = source->bytes + offset, .expression_size = size};
}

static struct rule column_rule(struct cfi_source *source, enum cfi_kind kind, int64_t operand)
{
    switch (kind) {
    case CFI_AT_OFFSET:
    case CFI_IS_OFFSET:
        return (struct rule){.kind = kind, .offset = operand};
    case CFI_IN_REGISTER:
        return (struct rule){.kind = kind, .base = (uint64_t)operand};
    case CFI_AT_EXPRESSION:
    case CFI_IS_EXPRESSION:
        return expression_rule(source, kind, (uint64_t)operand);
    default:
        return (struct rule){.kind = kind};
    }
}

void ours_row(struct our_decoder *decoder, uint64_t pc, struct row *row)
{
    struct cfi_source *source = &decoder->source;
    struct cfi_row decoded;
    source->budget = UINT32_MAX;
    row->valid = cfi_decode_row(source, &decoder->tables, &decoder->entry, pc, &decoded) == CFI_OK;
    if (!row->valid)
        return;
    if (decoded.cfa_expression)
        row->cfa = expression_rule(source, CFI_IS_EXPRESSION, decoded.cfa_expression);
    else if (decoded.cfa_register == UINT64_MAX)
        row->cfa = (struct rule){.kind = CFI_UNSPECIFIED};
    else
        row->cfa = (struct rule){
            .kind = CFI_IS_OFFSET, .base = decoded.cfa_register, .offset = decoded.cfa_offset};
    for (size_t i = 0; i < CPU_COLUMN_COUNT; i++)
        row->columns[i] = column_rule(source, decoded.kind[i], decoded.operand[i]);
}
