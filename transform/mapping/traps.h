/* Where YAML reads a line otherwise than its writer meant, these work out the spelling that works.
 * Lines and columns count from 0, and columns count characters, as libyaml's do. */
#ifndef TRANSFORM_MAPPING_TRAPS_H
#define TRANSFORM_MAPPING_TRAPS_H

#include "base/buffer.h"

/* The document from this place to the end of its line. */
slice trap_text_at(slice document, size_t line, size_t column);

/* Whether an unquoted scalar inside [] or {} was cut off at a comma of its own. */
bool trap_is_cut_short(slice scalar);
/* Hints at quoting the item of a [] or {} that `rest` starts with. */
void trap_hint_flow_item(slice rest, error *err);
/* Hints at a mend for a line with a syntax error, if it shows one of the known causes. */
void trap_hint_line(slice line, error *err);

/* Appends the text as a YAML scalar that reads back as it is. */
void yaml_append_quoted(buffer *out, slice text);

#endif
