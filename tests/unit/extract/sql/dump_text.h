/* Reads a dump through the source interface, and spells out all that came of it. */
#ifndef TESTS_UNIT_EXTRACT_SQL_DUMP_TEXT_H
#define TESTS_UNIT_EXTRACT_SQL_DUMP_TEXT_H

#include "base/source_options.h"
#include "tests/unit/support/unit.h"

/* A script, and what reading its table `t` gives; or, from "error", a part of the message. */
typedef struct {
    const char *script;
    const char *rows;
} dump_case;

/* "[1|a|NULL|x00ff]" for each row, "[!reason]" for a bad one, each after "line.item" if `placed`.
 * A failure gives "error CODE: text (hint)" alone. The text lasts until the next call. */
const char *dump_rows(const source_options *options, size_t window, bool placed);
/* "t(a int32,b string) key a; ..." */
const char *dump_catalog(const source_options *options);

/* Writes the script to a file, and gives the options that read its table `t`. */
source_options dump_options(const char *format, const char *script);
/* Checks the case with windows of many sizes, and that they all give the same places too. */
void assert_dump_case(const char *format, dump_case expected);

#endif
