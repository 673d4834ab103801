#include "runtimes/hotspot/layout.h"

#include "runtimes/hotspot/tables.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum need_kind { FIELD, STATIC, TYPE };

/* In place of the version from which something is needed. */
enum { OPTIONAL = 0 };

struct need {
    uint8_t kind;
    uint8_t since;
    uint16_t place;
    const char *names; /* as different versions have it */
};

#define NEED(kind, member, since, names)                                                           \
    {                                                                                              \
        kind, since, offsetof(struct vm_layout, member), names                                     \
    }

static const struct need needs[] = {
    NEED(STATIC, thread_list, 8, "Threads::_thread_list ThreadsSMRSupport::_java_thread_list"),
    NEED(STATIC, thread_count, 8, "Threads::_number_of_threads"),
    NEED(FIELD, thread_next, OPTIONAL, "JavaThread::_next"),
    NEED(FIELD, list_length, 17, "ThreadsList::_length"),
    NEED(FIELD, list_data, 17, "ThreadsList::_threads"),
    NEED(FIELD, thread_anchor, 8, "JavaThread::_anchor"),
    NEED(FIELD, thread_stack_base, 8, "JavaThread::_stack_base Thread::_stack_base"),
    NEED(FIELD, thread_stack_size, 8, "JavaThread::_stack_size Thread::_stack_size"),
    NEED(FIELD, thread_os, 8, "JavaThread::_osthread Thread::_osthread"),
    NEED(FIELD, os_thread_id, 8, "OSThread::_thread_id"),
    NEED(FIELD, anchor_sp, 8, "JavaFrameAnchor::_last_Java_sp"),
    NEED(FIELD, anchor_pc, 8, "JavaFrameAnchor::_last_Java_pc"),
    NEED(FIELD, anchor_fp, 8, "JavaFrameAnchor::_last_Java_fp"),
    NEED(FIELD, wrapper_anchor, 8, "JavaCallWrapper::_anchor"),
    NEED(FIELD, upcall_data, OPTIONAL, "UpcallStub::_frame_data_offset"),
    NEED(FIELD, upcall_anchor, OPTIONAL, "UpcallStub::FrameData::jfa"),
    NEED(STATIC, call_stub_return, 8, "StubRoutines::_call_stub_return_address"),
    NEED(STATIC, interpreter, 8, "AbstractInterpreter::_code"),
    NEED(FIELD, queue_buffer, 8, "StubQueue::_stub_buffer"),
    NEED(FIELD, queue_limit, 8, "StubQueue::_buffer_limit"),

    NEED(STATIC, code_heaps, 8, "CodeCache::_heaps CodeCache::_heap"),
    NEED(FIELD, array_length, 8, "GrowableArrayBase::_len GenericGrowableArray::_len"),
    NEED(FIELD, array_data, 8, "GrowableArray<int>::_data"),
    NEED(FIELD, heap_memory, 8, "CodeHeap::_memory"),
    NEED(FIELD, heap_map, 8, "CodeHeap::_segmap"),
    NEED(FIELD, heap_shift, 8, "CodeHeap::_log2_segment_size"),
    NEED(FIELD, space_low, 8, "VirtualSpace::_low"),
    NEED(FIELD, space_end, 8, "VirtualSpace::_high_boundary"),
    NEED(FIELD, block_used, 8, "HeapBlock::Header::_used"),
    NEED(TYPE, block_size, 8, "HeapBlock"),

    NEED(FIELD, blob_name, 8, "CodeBlob::_name"),
    NEED(FIELD, blob_size, 8, "CodeBlob::_size"),
    NEED(FIELD, blob_code, 8, "CodeBlob::_code_begin CodeBlob::_code_offset"),
    NEED(FIELD, blob_frame_size, 8, "CodeBlob::_frame_size"),
    NEED(FIELD, nmethod_method, 8, "nmethod::_method CompiledMethod::_method"),
    NEED(FIELD, nmethod_id, 8, "nmethod::_compile_id"),
    NEED(FIELD, nmethod_level, 8, "nmethod::_comp_level"),
    NEED(FIELD, nmethod_original_pc, 8, "nmethod::_orig_pc_offset"),
    NEED(FIELD, nmethod_deopt, 8,
         "nmethod::_deopt_handler_offset nmethod::_deoptimize_offset "
         "CompiledMethod::_deopt_handler_begin"),
    NEED(FIELD, nmethod_deopt_handle, 8,
         "nmethod::_deopt_mh_handler_offset nmethod::_deoptimize_mh_offset "
         "CompiledMethod::_deopt_mh_handler_begin"),
    NEED(FIELD, nmethod_records, 8, "nmethod::_scopes_pcs_offset"),
    NEED(FIELD, nmethod_records_end, 8,
         "nmethod::_dependencies_offset nmethod::_scopes_data_offset"),
    NEED(FIELD, nmethod_scopes, 8,
         "CompiledMethod::_scopes_data_begin nmethod::_scopes_data_offset"),
    NEED(FIELD, nmethod_metadata, 8, "nmethod::_metadata_offset CodeBlob::_relocation_size"),
    NEED(FIELD, nmethod_immutable, 23, "nmethod::_immutable_data"),
    NEED(FIELD, nmethod_mutable, 23, "CodeBlob::_mutable_data CodeBlob::_data_offset"),
    NEED(FIELD, record_pc, 8, "PcDesc::_pc_offset"),
    NEED(FIELD, record_scope, 8, "PcDesc::_scope_decode_offset"),
    NEED(TYPE, record_size, 8, "PcDesc"),

    NEED(FIELD, method_const, 8, "Method::_constMethod"),
    NEED(FIELD, const_pool, 8, "ConstMethod::_constants"),
    NEED(FIELD, const_name, 8, "ConstMethod::_name_index"),
    NEED(FIELD, const_signature, 8, "ConstMethod::_signature_index"),
    NEED(FIELD, const_code_size, 8, "ConstMethod::_code_size"),
    NEED(FIELD, const_flags, 8, "ConstMethod::_flags._flags ConstMethod::_flags"),
    NEED(TYPE, const_size, 8, "ConstMethod"),
    NEED(FIELD, pool_holder, 8, "ConstantPool::_pool_holder"),
    NEED(FIELD, pool_length, 8, "ConstantPool::_length"),
    NEED(FIELD, pool_tags, 8, "ConstantPool::_tags"),
    NEED(FIELD, pool_file, OPTIONAL, "ConstantPool::_source_file_name_index"),
    NEED(TYPE, pool_size, 8, "ConstantPool"),
    NEED(FIELD, klass_file, OPTIONAL, "InstanceKlass::_source_file_name_index"),
    NEED(FIELD, klass_name, 8, "Klass::_name"),
    NEED(FIELD, symbol_length, 8, "Symbol::_length"),
    NEED(FIELD, symbol_body, 8, "Symbol::_body"),
    NEED(FIELD, bytes_data, 8, "Array<u1>::_data"),

    NEED(FIELD, thread_deopt, 8, "JavaThread::_vframe_array_head"),
    NEED(FIELD, deopt_count, 8, "vframeArray::_frames"),
    NEED(FIELD, deopt_caller, 8, "vframeArray::_caller"),
    NEED(TYPE, deopt_size, 8, "vframeArray"),
    NEED(FIELD, element_method, 8, "vframeArrayElement::_method"),
    NEED(FIELD, element_bci, 8, "vframeArrayElement::_bci"),
    NEED(TYPE, element_size, 8, "vframeArrayElement"),
    NEED(TYPE, frame_size, 8, "frame"),

    NEED(FIELD, klass_super, 21, "Klass::_super"),
    NEED(FIELD, klass_size, 21, "Klass::_layout_helper"),
    NEED(FIELD, klass_pool, 21, "InstanceKlass::_constants"),
    NEED(FIELD, klass_fields, 21, "InstanceKlass::_fieldinfo_stream"),
    NEED(FIELD, object_klass, 21, "oopDesc::_metadata._klass"),
    NEED(TYPE, entry_size, OPTIONAL, "ContinuationEntry"),
    NEED(STATIC, oop_base, 21, "CompressedOops::_base CompressedOops::_narrow_oop._base"),
    NEED(STATIC, oop_shift, 21, "CompressedOops::_shift CompressedOops::_narrow_oop._shift"),
    NEED(STATIC, klass_base, 21,
         "CompressedKlassPointers::_base CompressedKlassPointers::_narrow_klass._base"),
    NEED(STATIC, klass_shift, 21,
         "CompressedKlassPointers::_shift CompressedKlassPointers::_narrow_klass._shift"),

    NEED(STATIC, flags, 8, "JVMFlag::flags Flag::flags"),
    NEED(STATIC, flag_count, 8, "JVMFlag::numFlags Flag::numFlags"),
    NEED(FIELD, flag_name, 8, "JVMFlag::_name Flag::_name"),
    NEED(FIELD, flag_value, 8, "JVMFlag::_addr Flag::_addr"),
    NEED(TYPE, flag_size, 8, "JVMFlag Flag"),

    NEED(STATIC, counters, OPTIONAL, "PerfMemory::_prologue"),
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
    return *(const unsigned *)member.address;
}

void *vm_layout_flag(const struct vm_layout *layout, const char *name)
{
    const char *flag = *(const char *const *)layout->flags;
    for (size_t left = *(const size_t *)layout->flag_count; flag && left > 0; left--) {
        const char *flag_name = *(const char *const *)(flag + layout->flag_name.offset);
        if (flag_name && strcmp(flag_name, name) == 0)
            return *(void *const *)(flag + layout->flag_value.offset);
        flag += layout->flag_size;
    }
    return NULL;
}

static void find_heap_flags(struct vm_layout *layout)
{
    layout->narrow_oops = (uint64_t)vm_layout_flag(layout, "UseCompressedOops");
    layout->narrow_klasses = (uint64_t)vm_layout_flag(layout, "UseCompressedClassPointers");
    layout->compact_headers = (uint64_t)vm_layout_flag(layout, "UseCompactObjectHeaders");
    layout->zgc = (uint64_t)vm_layout_flag(layout, "UseZGC");
    layout->generational_zgc = (uint64_t)vm_layout_flag(layout, "ZGenerational");
}

int vm_layout_read(void *library, struct vm_layout *layout, char *problem, size_t problem_size)
{
    struct vm_tables tables;
    const char *missing = vm_tables_open(library, &tables);
    if (missing) {
        snprintf(problem, problem_size, "it is not HotSpot: it does not export %s", missing);
        return -ENOTSUP;
    }
    if (!tables.members)
        return -EAGAIN;

    *layout = (struct vm_layout){.version = read_version(&tables)};
    layout->cpu = cpu_java_conventions(layout->version);
    for (const struct need *need = needs; need < needs + sizeof needs / sizeof *need; need++) {
        if (layout->version < need->since)
            continue;
        if (!fill(&tables, need, (char *)layout + need->place) && need->since != OPTIONAL) {
            snprintf(problem, problem_size, "it does not describe %.*s",
                     (int)strcspn(need->names, " "), need->names);
            return -ENOTSUP;
        }
    }
    if (layout->version >= 21)
        find_heap_flags(layout);
    return 0;
}
