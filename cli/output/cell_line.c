#include "cli/output/cell_line.h"

#include "base/digits.h"
#include "base/escape.h"

void cell_append_line(buffer *out, const cell *shown)
{
    escape_binary(out, shown->row);
    buffer_append_byte(out, '\t');
    escape_binary(out, shown->family);
    buffer_append_byte(out, ':');
    escape_binary(out, shown->qualifier);
    buffer_append_byte(out, '\t');
    buffer_commit(out, put_signed(buffer_reserve(out, DIGITS_MAX + 1), shown->timestamp));
    buffer_append_byte(out, '\t');
    buffer_append_string(out, cell_type_name(shown->type));
    buffer_append_byte(out, '\t');
    escape_binary(out, shown->value);
    buffer_append_byte(out, '\n');
}
