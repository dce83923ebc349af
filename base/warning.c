#include "base/warning.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static warning_handler *installed;

void warning_set_handler(warning_handler *handler)
{
    pthread_mutex_lock(&lock);
    installed = handler;
    pthread_mutex_unlock(&lock);
}

void warning(const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    if (installed)
        installed(text);
    pthread_mutex_unlock(&lock);
}
