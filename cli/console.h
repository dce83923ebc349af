/* Messages for people, on stderr, and data, on stdout. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

bool console_is_terminal(void);
/* In columns; SIZE_MAX if the stream is no terminal, or one that does not say. */
size_t console_width(FILE *stream);
/* Spells as \xHH whatever a terminal might obey, and bytes that are not UTF-8. The ASCII
 * characters in `spared` stay as they are. */
void console_escape(buffer *out, slice text, const char *spared);

/* These replace the status line, and never pass a control character on raw. Any thread may call. */
void console_error(const error *err);
void console_warning(const char *text);
void console_line(const char *format, ...) PRINTF_LIKE(1, 2);
/* One line of ASCII that is rewritten in place, on a terminal that can. "" erases it. */
void console_status(const char *text);

/* Both fail when the reader of a pipe has gone, and the process then ends without a message. A
 * terminal gets the bytes escaped, so give whole characters; files and pipes get them exactly. */
bool console_output(slice bytes, error *err);
bool console_flush(error *err);

#endif
