/* What depends on the runtime that a function belongs to. */
#ifndef PROFILE_RUNTIMES_H
#define PROFILE_RUNTIMES_H

#include "profile/builder.h"

/* The function that a NAME record describes. */
const struct function *intern_method(struct builder *builder, const struct name_record *record);

/* `frame_kind` is an enum sigwalk_frame_kind other than native, or an unknown number. */
enum code_kind kind_of_method(const struct function *function, unsigned frame_kind);

/* Reports tell functions apart by name. Where a runtime has one name in several files, this adds as
 * much of the path as sets them apart, as "run (web/app.js)". Python's names say nothing of their
 * module, so they always get it. A name that native code or another runtime also has then gets its
 * runtime, as "main [tiny_vm]". HotSpot's names stay, so that they match collapsed text and older
 * captures. Call it once every function is named. */
void qualify_shared_names(struct builder *builder);

/* Adds their parameters to Java's methods, as in "java.lang.String.indexOf(String, int)". */
void add_parameters_to_methods(struct builder *builder);

#endif
