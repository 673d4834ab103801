#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

void print_overview(FILE *out);
void print_help(const struct command *command, FILE *out);

#endif
