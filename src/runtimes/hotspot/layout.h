/* Where one JVM keeps things. Plain data with no pointers of ours, so a copy works anywhere. */
#ifndef RUNTIMES_HOTSPOT_LAYOUT_H
#define RUNTIMES_HOTSPOT_LAYOUT_H

#include "cpu_hotspot.h"

#include <stddef.h>

enum { NEWEST_TESTED_JDK = 25 };

/* A member of a VM class. A size of 0 means that this VM has none. */
struct field {
    uint16_t offset, size;
};

/* Each uint64_t is the address of a static member or flag, or 0. Their values change as the VM
 * starts, so walks read them. */
struct vm_layout {
    unsigned version;
    struct java_conventions cpu;

    uint64_t thread_list, thread_count;
    struct field thread_next;            /* up to JDK 12, threads are linked */
    struct field list_length, list_data; /* later, listed */
    struct field thread_anchor, thread_stack_base, thread_stack_size, thread_os, os_thread_id;
    struct field anchor_sp, anchor_pc, anchor_fp;
    struct field wrapper_anchor, upcall_data, upcall_anchor;
    uint64_t call_stub_return, interpreter;
    struct field queue_buffer, queue_limit;

    uint64_t code_heaps;
    struct field array_length, array_data;
    struct field heap_memory, heap_map, heap_shift, space_low, space_end, block_used;
    uint32_t block_size;

    /* A place in a blob is a pointer when it is a word, else an offset. */
    struct field blob_name, blob_size, blob_code, blob_frame_size;
    struct field nmethod_method, nmethod_id, nmethod_level, nmethod_original_pc;
    struct field nmethod_deopt, nmethod_deopt_handle;
    struct field nmethod_records, nmethod_records_end, nmethod_scopes, nmethod_metadata;
    struct field nmethod_immutable, nmethod_mutable; /* origins of those offsets, from JDK 23 */
    struct field record_pc, record_scope;
    uint32_t record_size;

    struct field method_const;
    struct field const_pool, const_name, const_signature, const_code_size, const_flags;
    struct field pool_holder, pool_length, pool_tags, pool_file, klass_file;
    struct field klass_name, symbol_length, symbol_body, bytes_data;
    uint32_t const_size, pool_size;

    struct field thread_deopt, deopt_count, deopt_caller, element_method, element_bci;
    uint32_t deopt_size, element_size, frame_size;

    /* For virtual threads. */
    struct field klass_super, klass_size, klass_pool, klass_fields, object_klass;
    uint32_t entry_size;
    uint64_t oop_base, oop_shift, klass_base, klass_shift;
    uint64_t narrow_oops, narrow_klasses, compact_headers, zgc, generational_zgc;

    uint64_t flags, flag_count;
    struct field flag_name, flag_value;
    uint32_t flag_size;

    /* Saved fuzz cases hold this struct, so later members go here, and may be 0. */
    uint64_t counters;
    uint64_t heap;
    struct field heap_collections, heap_in_pause;
};

/* Reads the tables that a libjvm exports. Returns 0, -EAGAIN, or -ENOTSUP with a phrase in
 * `problem`. Not signal-safe. */
int vm_layout_read(void *library, struct vm_layout *layout, char *problem, size_t problem_size);
struct vm_tables;
int vm_layout_from_tables(const struct vm_tables *tables, struct vm_layout *layout, char *problem,
                          size_t problem_size);

/* The address of a flag's value, or NULL. */
void *vm_layout_flag(const struct vm_layout *layout, const char *name);

#endif
