/* Messages for people, on stderr, and data, on stdout. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "base/bytes.h"
#include "base/error.h"

bool console_is_terminal(void);

/* These replace the status line, and never pass a control character on raw. Any thread may call. */
void console_error(const error *err);
void console_warning(const char *text);
void console_line(const char *format, ...) PRINTF_LIKE(1, 2);
/* One line that is rewritten in place, on a terminal only. "" erases it. */
void console_status(const char *text);

/* Both fail when the reader of a pipe has gone, and the process then ends without a message. */
bool console_output(slice bytes, error *err);
bool console_flush(error *err);

#endif
