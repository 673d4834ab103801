#include "runtimes/hotspot/layout.h"

#include "runtimes/hotspot/tables.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum need_kind { FIELD, STATIC, TYPE };

/* When a VM must describe something. It is what else the VM describes that decides, and not its
 * version. */
enum need_group {
    ALWAYS,
    OPTIONAL,
    THREAD_ARRAY,    /* unless threads are linked */
    SIDE_DATA,       /* if a compiled method keeps its records apart from its code */
    VIRTUAL_THREADS, /* without all of these, a walk ends at frozen frames */
};

struct need {
    uint8_t kind;
    uint8_t group;
    uint16_t place;
    const char *names; /* as different versions have it */
};

#define NEED(kind, member, group, names)                                                           \
    {                                                                                              \
        kind, group, offsetof(struct vm_layout, member), names                                     \
    }

static const struct need needs[] = {
    NEED(STATIC, thread_list, ALWAYS, "Threads::_thread_list ThreadsSMRSupport::_java_thread_list"),
    NEED(STATIC, thread_count, ALWAYS, "Threads::_number_of_threads"),
    NEED(FIELD, thread_next, OPTIONAL, "JavaThread::_next"),
    NEED(FIELD, list_length, THREAD_ARRAY, "ThreadsList::_length"),
    NEED(FIELD, list_data, THREAD_ARRAY, "ThreadsList::_threads"),
    NEED(FIELD, thread_anchor, ALWAYS, "JavaThread::_anchor"),
    NEED(FIELD, thread_stack_base, ALWAYS, "JavaThread::_stack_base Thread::_stack_base"),
    NEED(FIELD, thread_stack_size, ALWAYS, "JavaThread::_stack_size Thread::_stack_size"),
    NEED(FIELD, thread_os, ALWAYS, "JavaThread::_osthread Thread::_osthread"),
    NEED(FIELD, os_thread_id, ALWAYS, "OSThread::_thread_id"),
    NEED(FIELD, anchor_sp, ALWAYS, "JavaFrameAnchor::_last_Java_sp"),
    NEED(FIELD, anchor_pc, ALWAYS, "JavaFrameAnchor::_last_Java_pc"),
    NEED(FIELD, anchor_fp, ALWAYS, "JavaFrameAnchor::_last_Java_fp"),
    NEED(FIELD, wrapper_anchor, ALWAYS, "JavaCallWrapper::_anchor"),
    NEED(FIELD, upcall_data, OPTIONAL, "UpcallStub::_frame_data_offset"),
    NEED(FIELD, upcall_anchor, OPTIONAL, "UpcallStub::FrameData::jfa"),
    NEED(STATIC, call_stub_return, ALWAYS, "StubRoutines::_call_stub_return_address"),
    NEED(STATIC, interpreter, ALWAYS, "AbstractInterpreter::_code"),
    NEED(FIELD, queue_buffer, ALWAYS, "StubQueue::_stub_buffer"),
    NEED(FIELD, queue_limit, ALWAYS, "StubQueue::_buffer_limit"),

    NEED(STATIC, code_heaps, ALWAYS, "CodeCache::_heaps CodeCache::_heap"),
    NEED(FIELD, array_length, ALWAYS, "GrowableArrayBase::_len GenericGrowableArray::_len"),
    NEED(FIELD, array_data, ALWAYS, "GrowableArray<int>::_data"),
    NEED(FIELD, heap_memory, ALWAYS, "CodeHeap::_memory"),
    NEED(FIELD, heap_map, ALWAYS, "CodeHeap::_segmap"),
    NEED(FIELD, heap_shift, ALWAYS, "CodeHeap::_log2_segment_size"),
    NEED(FIELD, space_low, ALWAYS, "VirtualSpace::_low"),
    NEED(FIELD, space_end, ALWAYS, "VirtualSpace::_high_boundary"),
    NEED(FIELD, block_used, ALWAYS, "HeapBlock::Header::_used"),
    NEED(TYPE, block_size, ALWAYS, "HeapBlock"),

    NEED(FIELD, blob_name, ALWAYS, "CodeBlob::_name"),
    NEED(FIELD, blob_size, ALWAYS, "CodeBlob::_size"),
    NEED(FIELD, blob_code, ALWAYS, "CodeBlob::_code_begin CodeBlob::_code_offset"),
    NEED(FIELD, blob_frame_size, ALWAYS, "CodeBlob::_frame_size"),
    NEED(FIELD, nmethod_method, ALWAYS, "nmethod::_method CompiledMethod::_method"),
    NEED(FIELD, nmethod_id, ALWAYS, "nmethod::_compile_id"),
    NEED(FIELD, nmethod_level, ALWAYS, "nmethod::_comp_level"),
    NEED(FIELD, nmethod_original_pc, ALWAYS, "nmethod::_orig_pc_offset"),
    NEED(FIELD, nmethod_deopt, ALWAYS,
         "nmethod::_deopt_handler_offset nmethod::_deopt_handler_entry_offset "
         "nmethod::_deoptimize_offset CompiledMethod::_deopt_handler_begin"),
    NEED(FIELD, nmethod_deopt_handle, OPTIONAL,
         "nmethod::_deopt_mh_handler_offset nmethod::_deoptimize_mh_offset "
         "CompiledMethod::_deopt_mh_handler_begin"),
    NEED(FIELD, nmethod_records, ALWAYS, "nmethod::_scopes_pcs_offset"),
    NEED(FIELD, nmethod_records_end, ALWAYS,
         "nmethod::_dependencies_offset nmethod::_scopes_data_offset"),
    NEED(FIELD, nmethod_scopes, ALWAYS,
         "CompiledMethod::_scopes_data_begin nmethod::_scopes_data_offset"),
    NEED(FIELD, nmethod_metadata, ALWAYS, "nmethod::_metadata_offset CodeBlob::_relocation_size"),
    NEED(FIELD, nmethod_immutable, OPTIONAL, "nmethod::_immutable_data"),
    NEED(FIELD, nmethod_mutable, SIDE_DATA, "CodeBlob::_mutable_data CodeBlob::_data_offset"),
    NEED(FIELD, record_pc, ALWAYS, "PcDesc::_pc_offset"),
    NEED(FIELD, record_scope, ALWAYS, "PcDesc::_scope_decode_offset"),
    NEED(TYPE, record_size, ALWAYS, "PcDesc"),

    NEED(FIELD, method_const, ALWAYS, "Method::_constMethod"),
    NEED(FIELD, const_pool, ALWAYS, "ConstMethod::_constants"),
    NEED(FIELD, const_name, ALWAYS, "ConstMethod::_name_index"),
    NEED(FIELD, const_signature, ALWAYS, "ConstMethod::_signature_index"),
    NEED(FIELD, const_code_size, ALWAYS, "ConstMethod::_code_size"),
    NEED(FIELD, const_flags, ALWAYS, "ConstMethod::_flags._flags ConstMethod::_flags"),
    NEED(TYPE, const_size, ALWAYS, "ConstMethod"),
    NEED(FIELD, pool_holder, ALWAYS, "ConstantPool::_pool_holder"),
    NEED(FIELD, pool_length, ALWAYS, "ConstantPool::_length"),
    NEED(FIELD, pool_tags, ALWAYS, "ConstantPool::_tags"),
    NEED(FIELD, pool_file, OPTIONAL, "ConstantPool::_source_file_name_index"),
    NEED(TYPE, pool_size, ALWAYS, "ConstantPool"),
    NEED(FIELD, klass_file, OPTIONAL, "InstanceKlass::_source_file_name_index"),
    NEED(FIELD, klass_name, ALWAYS, "Klass::_name"),
    NEED(FIELD, symbol_length, ALWAYS, "Symbol::_length"),
    NEED(FIELD, symbol_body, ALWAYS, "Symbol::_body"),
    NEED(FIELD, bytes_data, ALWAYS, "Array<u1>::_data"),

    NEED(FIELD, thread_deopt, ALWAYS, "JavaThread::_vframe_array_head"),
    NEED(FIELD, deopt_count, ALWAYS, "vframeArray::_frames"),
    NEED(FIELD, deopt_caller, ALWAYS, "vframeArray::_caller"),
    NEED(TYPE, deopt_size, ALWAYS, "vframeArray"),
    NEED(FIELD, element_method, ALWAYS, "vframeArrayElement::_method"),
    NEED(FIELD, element_bci, ALWAYS, "vframeArrayElement::_bci"),
    NEED(TYPE, element_size, ALWAYS, "vframeArrayElement"),
    NEED(TYPE, frame_size, ALWAYS, "frame"),

    NEED(FIELD, klass_super, VIRTUAL_THREADS, "Klass::_super"),
    NEED(FIELD, klass_size, VIRTUAL_THREADS, "Klass::_layout_helper"),
    NEED(FIELD, klass_pool, VIRTUAL_THREADS, "InstanceKlass::_constants"),
    NEED(FIELD, klass_fields, VIRTUAL_THREADS, "InstanceKlass::_fieldinfo_stream"),
    NEED(FIELD, object_klass, VIRTUAL_THREADS,
         "oopDesc::_metadata._klass oopDesc::_compressed_klass"),
    NEED(TYPE, entry_size, OPTIONAL, "ContinuationEntry"),
    NEED(STATIC, oop_base, VIRTUAL_THREADS,
         "CompressedOops::_base CompressedOops::_narrow_oop._base"),
    NEED(STATIC, oop_shift, VIRTUAL_THREADS,
         "CompressedOops::_shift CompressedOops::_narrow_oop._shift"),
    NEED(STATIC, klass_base, VIRTUAL_THREADS,
         "CompressedKlassPointers::_base CompressedKlassPointers::_narrow_klass._base"),
    NEED(STATIC, klass_shift, VIRTUAL_THREADS,
         "CompressedKlassPointers::_shift CompressedKlassPointers::_narrow_klass._shift"),

    NEED(STATIC, flags, ALWAYS, "JVMFlag::flags Flag::flags"),
    NEED(STATIC, flag_count, ALWAYS, "JVMFlag::numFlags Flag::numFlags"),
    NEED(FIELD, flag_name, ALWAYS, "JVMFlag::_name Flag::_name"),
    NEED(FIELD, flag_value, ALWAYS, "JVMFlag::_addr Flag::_addr"),
    NEED(TYPE, flag_size, ALWAYS, "JVMFlag Flag"),

    NEED(STATIC, counters, OPTIONAL, "PerfMemory::_prologue"),
    NEED(STATIC, heap, OPTIONAL, "Universe::_collectedHeap"),
    NEED(FIELD, heap_collections, OPTIONAL, "CollectedHeap::_total_collections"),
    NEED(FIELD, heap_in_pause, OPTIONAL,
         "CollectedHeap::_is_stw_gc_active CollectedHeap::_is_gc_active"),
};

static bool fill(const struct vm_tables *tables, const struct need *need, void *place)
{
    if (need->kind == TYPE)
        return (*(uint32_t *)place = (uint32_t)vm_tables_size(tables, need->names)) != 0;
    struct vm_member member;
    if (!vm_tables_member(tables, need->names, &member) || member.offset > UINT16_MAX)
        return false;
    if (need->kind == STATIC)
        return (*(uint64_t *)place = member.address) != 0;
    /* Embedded structs and untyped members matter for their offsets alone. */
    bool is_number = member.size > 0 && member.size <= sizeof(uint64_t);
    *(struct field *)place =
        (struct field){(uint16_t)member.offset, is_number ? (uint16_t)member.size : 4};
    return true;
}

/* JDK 8 sets its number late, and then to HotSpot's own, 25. */
static unsigned read_version(const struct vm_tables *tables)
{
    struct vm_member member;
    if (!vm_tables_member(tables, "CodeCache::_heaps", &member) ||
        !vm_tables_member(tables, "Abstract_VM_Version::_vm_major_version", &member) ||
        !member.address)
        return 8;
    unsigned version = 0;
    vm_tables_load(tables, member.address, &version, sizeof version);
    return version;
}

static uint64_t word_at(const struct vm_tables *tables, uint64_t address)
{
    uint64_t word;
    return vm_tables_load(tables, address, &word, sizeof word) ? word : 0;
}

static uint64_t find_flag(const struct vm_tables *tables, const struct vm_layout *layout,
                          const char *name)
{
    enum { MAX_FLAGS = 8192, MAX_NAME_SIZE = 64 };
    uint64_t flag = word_at(tables, layout->flags), count = word_at(tables, layout->flag_count);
    for (size_t i = 0; flag && i < count && i < MAX_FLAGS; i++, flag += layout->flag_size) {
        char text[MAX_NAME_SIZE];
        if (vm_tables_text(tables, word_at(tables, flag + layout->flag_name.offset), text,
                           sizeof text) &&
            strcmp(text, name) == 0)
            return word_at(tables, flag + layout->flag_value.offset);
    }
    return 0;
}

void *vm_layout_flag(const struct vm_layout *layout, const char *name)
{
    return (void *)find_flag(NULL, layout, name);
}

static void find_heap_flags(const struct vm_tables *tables, struct vm_layout *layout)
{
    layout->narrow_oops = find_flag(tables, layout, "UseCompressedOops");
    layout->narrow_klasses = find_flag(tables, layout, "UseCompressedClassPointers");
    layout->compact_headers = find_flag(tables, layout, "UseCompactObjectHeaders");
    layout->zgc = find_flag(tables, layout, "UseZGC");
    layout->generational_zgc = find_flag(tables, layout, "ZGenerational");
}

static bool applies(const struct need *need, const struct vm_layout *layout)
{
    if (need->group == THREAD_ARRAY)
        return !layout->thread_next.size;
    return need->group != SIDE_DATA || layout->nmethod_immutable.size;
}

/* Walks take these as fixed. Returns the name of one that the VM gives another value, or NULL. */
static const char *find_moved_constant(const struct vm_tables *tables,
                                       const struct vm_layout *layout)
{
    const struct {
        const char *name;
        int32_t value;
    } constants[] = {
        {"frame::interpreter_frame_sender_sp_offset", -1},
        {"frame::interpreter_frame_last_sp_offset", -2},
        {"frame::entry_frame_call_wrapper_offset", layout->cpu.call_wrapper_slot},
        {"ConstMethodFlags::_misc_has_linenumber_table", 1},
        {"JVM_CONSTANT_Utf8", 1},
        {"DebugInformationRecorder::serialized_null", 0},
        {"InvocationEntryBci", -1},
        {"CompLevel_full_optimization", 4},
    };
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        int32_t value;
        if (vm_tables_constant(tables, constants[i].name, &value) && value != constants[i].value)
            return constants[i].name;
    }
    return NULL;
}

int vm_layout_read(void *library, struct vm_layout *layout, char *problem, size_t problem_size)
{
    struct vm_tables tables;
    const char *missing = vm_tables_open(library, &tables);
    if (missing) {
        snprintf(problem, problem_size, "it is not HotSpot: it does not export %s", missing);
        return -ENOTSUP;
    }
    return tables.members ? vm_layout_from_tables(&tables, layout, problem, problem_size) : -EAGAIN;
}

int vm_layout_from_tables(const struct vm_tables *tables, struct vm_layout *layout, char *problem,
                          size_t problem_size)
{
    *layout = (struct vm_layout){.version = read_version(tables)};
    layout->cpu = cpu_java_conventions(layout->version);
    bool reads_objects = true;
    for (const struct need *need = needs; need < needs + sizeof needs / sizeof *need; need++) {
        if (!applies(need, layout) || fill(tables, need, (char *)layout + need->place) ||
            need->group == OPTIONAL)
            continue;
        if (need->group != VIRTUAL_THREADS) {
            snprintf(problem, problem_size, "it does not describe %.*s",
                     (int)strcspn(need->names, " "), need->names);
            return -ENOTSUP;
        }
        reads_objects = false;
    }
    if (reads_objects)
        find_heap_flags(tables, layout);
    else
        layout->klass_fields = layout->object_klass = (struct field){0};
    const char *moved = find_moved_constant(tables, layout);
    if (moved)
        snprintf(problem, problem_size, "its %s is not the one that sigwalk knows", moved);
    return moved ? -ENOTSUP : 0;
}
