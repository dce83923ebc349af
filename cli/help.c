#include "cli/help.h"

void help_print_overview(FILE *out, const command *const *commands, size_t count)
{
    fputs("hbload moves relational data into HBase, as HFiles ready for a bulk load.\n\n"
          "Usage: hbload COMMAND [ARGUMENTS]\n\n",
          out);
    for (size_t at = 0; at < count; at++)
        fprintf(out, "  %-10s %s\n", commands[at]->name, commands[at]->summary);
    fputs("\nhbload COMMAND --help gives a command's flags; hbload --version, the version.\n"
          "Exit codes: 0 done, 1 the data is at fault, 2 usage or mapping, 3 environment.\n",
          out);
}

void help_print_command(FILE *out, const command *self)
{
    fprintf(out, "Usage: hbload %s %s\n\n%s\n\n", self->name, self->operands, self->summary);
    for (const flag *const *list = self->flag_lists; list && *list; list++) {
        for (const flag *known = *list; known->name; known++) {
            char spelling[64];
            snprintf(spelling, sizeof spelling, "%s %s", known->name,
                     known->value ? known->value : "");
            fprintf(out, "  %-26s %s\n", spelling, known->help);
        }
    }
    fputs("\nExample:\n  ", out);
    for (const char *at = self->example; *at; at++)
        fprintf(out, *at == '\n' ? "%c  " : "%c", *at);
    fputc('\n', out);
}
