#include "trace/java/calls.h"

#include "trace/java/classfile/instruction.h"
#include "trace/java/reach.h"

#include <string.h>

static void note_by_name(struct vm *vm, const char *holder, const char *name, bool is_virtual)
{
    reach_call(vm, symbol_named(holder), symbol_named(name), NULL, is_virtual);
}

/* With no probes of their own, these would pass their callees off as the traced method's. */
void note_vm_calls(struct vm *vm)
{
    static const char *const calls[][2] = {
        {"java/lang/ClassLoader", "loadClass"},
        {"java/lang/ClassLoader", "addClass"},
        {"java/lang/ClassLoader", "checkPackageAccess"},
        {"java/lang/ClassLoader", "findNative"},
        {"java/lang/invoke/MethodHandleNatives", "linkCallSite"},
        {"java/lang/invoke/MethodHandleNatives", "linkDynamicConstant"},
        {"java/lang/invoke/MethodHandleNatives", "linkMethod"},
        {"java/lang/invoke/MethodHandleNatives", "linkMethodHandleConstant"},
        {"java/lang/invoke/MethodHandleNatives", "findMethodHandleType"},
        {"java/lang/invoke/LambdaForm", "compileToBytecode"},
        {"java/lang/reflect/Method", "acquireMethodAccessor"},
        {"java/lang/reflect/Constructor", "acquireConstructorAccessor"},
        {"jdk/internal/reflect/MethodAccessorGenerator", "generate"},
        {"sun/reflect/MethodAccessorGenerator", "generate"},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        note_by_name(vm, calls[i][0], calls[i][1], false);
}

/* String concatenation and a record's methods call those of their parts through method handles.
 * A lambda needs nothing here: a call to its interface reaches its class. */
static void note_dynamic_call(struct vm *vm, struct member site)
{
    bool joins_object = false;
    if (text_is(site.name, "makeConcatWithConstants") || text_is(site.name, "makeConcat")) {
        size_t at = 0, start = 1;
        for (char kind; (kind = next_parameter(site.descriptor, &at)); start = at) {
            struct text type = {site.descriptor.start + start, at - start};
            joins_object |= kind == 'L' && !text_is(type, "Ljava/lang/String;");
        }
    }
    if (joins_object)
        note_by_name(vm, "java/lang/Object", "toString", true);
    else if (text_is(site.name, "toString") || text_is(site.name, "hashCode") ||
             text_is(site.name, "equals"))
        reach_call(vm, symbol_named("java/lang/Object"), symbol_of(site.name), NULL, true);
}

static void note_instruction(struct vm *vm, const struct pool *pool,
                             const struct instruction *instruction)
{
    uint32_t opcode = instruction->opcode;
    size_t index = instruction_index(instruction);
    struct member member = pool_member(pool, index);
    if (opcode == JVM_OPC_new)
        member.holder = pool_class_name(pool, index);
    if (opcode == JVM_OPC_new || opcode == JVM_OPC_getstatic || opcode == JVM_OPC_putstatic ||
        opcode == JVM_OPC_invokestatic)
        reach_call(vm, symbol_of(member.holder), symbol_named("<clinit>"), NULL, false);
    if (opcode == JVM_OPC_invokedynamic)
        note_dynamic_call(vm, member);
    if (opcode < JVM_OPC_invokevirtual || opcode > JVM_OPC_invokeinterface)
        return;
    reach_call(vm, symbol_of(member.holder), symbol_of(member.name), symbol_of(member.descriptor),
               opcode == JVM_OPC_invokevirtual || opcode == JVM_OPC_invokeinterface);
    /* Native up to JDK 11. */
    if (text_is(member.name, "doPrivileged")) {
        note_by_name(vm, "java/security/PrivilegedAction", "run", true);
        note_by_name(vm, "java/security/PrivilegedExceptionAction", "run", true);
    }
}

static bool note_bytecode(struct vm *vm, const struct java_method *method, const struct pool *pool,
                          struct byte_reader code)
{
    bool indirect = false;
    for (struct instruction instruction; next_instruction(&code, &instruction);) {
        /* What an intrinsic calls is part of it, unless it is a callback. */
        if (method->intrinsic && instruction.opcode != JVM_OPC_invokeinterface)
            continue;
        note_instruction(vm, pool, &instruction);
        indirect |= is_indirect_call(pool, &instruction);
    }
    return indirect;
}

bool note_calls(struct vm *vm, const struct java_method *method)
{
    jvmtiEnv *jvmti = vm->jvmti;
    jclass held = (*vm->jni)->NewLocalRef(vm->jni, method->class->handle);
    if (!held)
        return false;
    jint count = 0, pool_size = 0, code_size = 0;
    unsigned char *pool_bytes = NULL, *code = NULL;
    (*jvmti)->GetConstantPool(jvmti, held, &count, &pool_size, &pool_bytes);
    (*jvmti)->GetBytecodes(jvmti, method->handle, &code_size, &code);
    struct pool pool;
    struct byte_reader entries = {.bytes = pool_bytes, .size = (size_t)pool_size};
    bool indirect = pool_read(&pool, &entries, (size_t)count) &&
                    note_bytecode(vm, method, &pool,
                                  (struct byte_reader){.bytes = code, .size = (size_t)code_size});
    pool_free(&pool);
    (*jvmti)->Deallocate(jvmti, pool_bytes);
    (*jvmti)->Deallocate(jvmti, code);
    (*vm->jni)->DeleteLocalRef(vm->jni, held);
    return indirect;
}
