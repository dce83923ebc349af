#include "cli/console.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/workers.h"

#define ERASE_LINE "\r\033[K"

static bool status_shown; /* guarded by stderr's lock */

bool console_is_terminal(void)
{
    return isatty(STDERR_FILENO);
}

static bool wants_color(void)
{
    const char *const refused = getenv("NO_COLOR");
    const char *const terminal = getenv("TERM");
    return console_is_terminal() && !(refused && *refused) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static void print_line(const char *label, const char *color, const char *text)
{
    flockfile(stderr);
    if (status_shown)
        fputs(ERASE_LINE, stderr);
    status_shown = false;
    if (label && wants_color())
        fprintf(stderr, "\033[%sm%s:\033[0m ", color, label);
    else if (label)
        fprintf(stderr, "%s: ", label);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((*at < ' ' && *at != '\n') || *at == 0x7f)
            fprintf(stderr, "\\x%02X", *at);
        else
            fputc(*at, stderr);
    }
    fputc('\n', stderr);
    funlockfile(stderr);
}

void console_error(const error *err)
{
    print_line("error", "1;31", err->text);
    if (err->hint[0])
        print_line("hint", "1;36", err->hint);
}

void console_warning(const char *text)
{
    print_line("warning", "1;33", text);
}

void console_line(const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_line(NULL, NULL, text);
}

void console_status(const char *text)
{
    if (!console_is_terminal())
        return;
    flockfile(stderr);
    if (status_shown || text[0])
        fprintf(stderr, ERASE_LINE "%s", text);
    fflush(stderr);
    status_shown = text[0] != '\0';
    funlockfile(stderr);
}

static bool output_failed(error *err)
{
    if (errno == EPIPE)
        interrupt_request(SIGPIPE);
    return error_errno(err, "cannot write to standard output");
}

bool console_output(slice bytes, error *err)
{
    return !bytes.len || fwrite(bytes.ptr, 1, bytes.len, stdout) == bytes.len || output_failed(err);
}

bool console_flush(error *err)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || output_failed(err);
}
