/* The command line, split by a command's own list of flags. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli/command.h"

/* Fills the operands and flags of `call`, as far as it gets; free them with arguments_free.
 * `words` ends with NULL. A flag's value follows it as the next word or after "=". */
bool arguments_parse(const command *self, char *const *words, invocation *call, error *err);
void arguments_free(invocation *call);

#endif
