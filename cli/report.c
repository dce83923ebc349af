#include "cli/report.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/workers.h"

void report_start(json_t *report)
{
    json_object_set_new(report, "status", json_string("ok"));
    report_set_count(report, "exit_code", 0);
    report_set_count(report, "rows_read", 0);
    report_set_count(report, "rows_rejected", 0);
    json_object_set_new(report, "seconds", json_real(0));
    json_object_set_new(report, "tables", json_object());
}

void report_set_count(json_t *object, const char *name, uint64_t count)
{
    json_object_set_new(object, name, json_integer((json_int_t)count));
}

json_t *report_text(const char *text)
{
    json_t *result = json_string(text);
    if (!result) {
        buffer escaped = {0};
        escape_binary(&escaped, slice_from_string(text));
        result = json_string(buffer_string(&escaped));
        buffer_free(&escaped);
    }
    return result;
}

bool report_write(const char *path, json_t *report, const error *failure, double seconds,
                  error *err)
{
    json_object_set_new(report, "seconds", json_real(seconds));
    if (failure) {
        const bool interrupted = failure->kind == ERROR_INTERRUPTED;
        json_object_set_new(report, "status", json_string(interrupted ? "interrupted" : "failed"));
        report_set_count(report, "exit_code",
                         interrupted ? 128 + (uint64_t)interrupt_signal() : failure->kind);
        json_object_set_new(report, "error", report_text(failure->text));
        if (failure->hint[0])
            json_object_set_new(report, "hint", report_text(failure->hint));
    }
    char *const text = json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    if (!text)
        return error_set(err, ERROR_SYSTEM, "cannot write %s: out of memory", path);
    /* Written in place, because it may be a pipe or /dev/stdout. */
    file output = {0};
    const bool ok = file_open(&output, path, O_WRONLY | O_CREAT | O_TRUNC, err) &&
                    file_write(&output, slice_from_string(text), err) &&
                    file_write(&output, slice_from_string("\n"), err);
    file_close(&output);
    free(text);
    return ok;
}
