/* The -Dname=value options of a Hadoop tool's command line. */
#ifndef CLI_HADOOP_OPTIONS_H
#define CLI_HADOOP_OPTIONS_H

#include "base/arena.h"
#include "cli/command.h"

/* Sorts the operands of `call` into `out`: each option becomes a flag, named without its -D, and
 * the rest stay operands. `known` and `ignored` end with NULL; in `ignored`, a name that ends with
 * a dot stands for all that start so. Any other option is refused by name. */
bool hadoop_options_parse(const invocation *call, const char *const *known,
                          const char *const *ignored, arena *memory, invocation *out, error *err);
/* "true" or "false", in any letter case. Leaves `*out` as it is if the option was not given. */
bool hadoop_option_bool(const invocation *options, const char *name, bool *out, error *err);

#endif
