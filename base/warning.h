/* Warnings leave the library through one handler, which cli/ installs. Any thread may warn. */
#ifndef BASE_WARNING_H
#define BASE_WARNING_H

#include "base/error.h"

typedef void warning_handler(const char *text);

/* Calls to the handler never overlap. Without one, warnings are dropped. */
void warning_set_handler(warning_handler *handler);
void warning(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
