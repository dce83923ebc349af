#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/escape.h"
#include "base/size.h"

const char *flag_text(const invocation *call, const char *name)
{
    for (size_t at = call->flag_count; at > 0; at--)
        if (strcmp(call->flags[at - 1].name, name) == 0)
            return call->flags[at - 1].value;
    return NULL;
}

bool flag_number(const invocation *call, const char *name, uint64_t min, uint64_t max,
                 uint64_t *out, error *err)
{
    const char *const text = flag_text(call, name);
    if (!text)
        return true;
    char *end = NULL;
    errno = 0;
    const uint64_t number = strtoull(text, &end, 10);
    if (text[0] < '0' || text[0] > '9' || *end || errno || number < min || number > max)
        return error_set(err, ERROR_USAGE,
                         "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                         name, min, max, clip(slice_from_string(text)).text);
    *out = number;
    return true;
}

bool flag_choice(const invocation *call, const char *name, const char *const *choices, size_t *out,
                 error *err)
{
    const char *const text = flag_text(call, name);
    if (!text)
        return true;
    for (size_t at = 0; choices[at]; at++) {
        if (strcmp(choices[at], text) == 0) {
            *out = at;
            return true;
        }
    }
    buffer list = {0};
    for (size_t at = 0; choices[at]; at++)
        buffer_printf(&list, "%s%s", !at ? "" : choices[at + 1] ? ", " : " or ", choices[at]);
    error_set(err, ERROR_USAGE, "%s takes %s, not \"%s\"", name, buffer_string(&list),
              clip(slice_from_string(text)).text);
    buffer_free(&list);
    return false;
}

bool flag_size(const invocation *call, const char *name, size_t *out, error *err)
{
    const char *const text = flag_text(call, name);
    if (text && !size_parse(text, out))
        return error_set(err, ERROR_USAGE, "%s takes a size such as 512M or 4G, not \"%s\"", name,
                         clip(slice_from_string(text)).text);
    return true;
}
