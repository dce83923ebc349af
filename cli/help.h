/* The text of --help, made from the commands' own descriptions. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

void help_print_overview(FILE *out, const command *const *commands, size_t count);
void help_print_command(FILE *out, const command *self);

#endif
