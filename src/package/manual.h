/* Man pages and shell completion, made at build time from the tables that the command runs on
 * and from the public headers. */
#ifndef PACKAGE_MANUAL_H
#define PACKAGE_MANUAL_H

#include "cli/command.h"
#include "package/header.h"

#include <glib.h>

/* A command's struct flags, --help included. The caller frees the array. */
GArray *flags_of(const struct command *command);

void write_overview_page(GString *out);
void write_command_page(GString *out, const struct command *command);
/* Its types may be in any of `headers`. */
void write_function_page(GString *out, const struct declaration *function,
                         const struct header *header, const GPtrArray *headers);

void write_bash_completion(GString *out);
void write_zsh_completion(GString *out);
void write_fish_completion(GString *out);

#endif
