/* What the agent needs of the HotSpot plug-in, beyond <sigwalk/hotspot.h>. Any thread; not
 * signal-safe. */
#ifndef RUNTIMES_HOTSPOT_ATTACH_H
#define RUNTIMES_HOTSPOT_ATTACH_H

#include <stddef.h>
#include <stdint.h>

/* As sigwalk_hotspot_attach(). On -ENOTSUP, `problem` holds a phrase that names what is missing,
 * such as "it does not describe Method::_constMethod". */
int hotspot_attach(char *problem, size_t problem_size);

/* Adds the plug-in for the VM that a layout describes, which need not be in this process: it may
 * be saved or made up. Copies the layout. Returns 0, -EALREADY or -ENOSPC. */
struct vm_layout;
int hotspot_register(const struct vm_layout *layout);

/* Adds the plug-in for the JVMs that walks of other processes meet. */
void hotspot_attach_to_others(void);

/* The layout in use, or NULL. Signal-safe. */
const struct vm_layout *hotspot_layout(void);

/* The address of a VM flag's value, such as "DebugNonSafepoints", or NULL. Needs an attach. */
void *hotspot_flag_address(const char *name);

/* The kernel's id of a JavaThread, whose address is in java.lang.Thread.eetop; else 0. */
int32_t hotspot_thread_id(uint64_t java_thread);

/* Names generated code, as JVMTI's DynamicCodeGenerated reports it: in any order, repeated or
 * nested, before or after the attach. The name is copied. */
void hotspot_add_stub(const char *name, uint64_t start, uint64_t size);

#endif
