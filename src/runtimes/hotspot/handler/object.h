/* Objects in the Java heap. A collector may be moving them, so callers check what they get. */
#ifndef RUNTIMES_HOTSPOT_HANDLER_OBJECT_H
#define RUNTIMES_HOTSPOT_HANDLER_OBJECT_H

#include "runtimes/hotspot/handler/vm.h"

uint64_t object_class(const struct vm *vm, uint64_t object);

/* The object that a reference field holds, or 0. */
uint64_t object_reference(const struct vm *vm, uint64_t object, uint32_t offset);

bool object_is(const struct vm *vm, uint64_t object, uint64_t other);

/* The class or superclass of this name, or 0. */
uint64_t class_named(const struct vm *vm, uint64_t klass, const char *name);

/* The offset of a field that the class declares, or 0. A null `name` means the first field that
 * the VM injected. For JDK 21 and later. */
uint32_t class_field(const struct vm *vm, uint64_t klass, const char *name);

#endif
