/* The `cells` format: row, family:qualifier, timestamp, type and value, with tabs between. */
#ifndef CLI_OUTPUT_CELL_LINE_H
#define CLI_OUTPUT_CELL_LINE_H

#include "base/buffer.h"
#include "storage/cell.h"

void cell_append_line(buffer *out, const cell *shown);

#endif
