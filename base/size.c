#include "base/size.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char units[] = "KMGT";

bool size_parse(const char *text, size_t *bytes)
{
    char *rest = NULL;
    double number = strtod(text, &rest);
    if (!isdigit((unsigned char)text[0]) || rest != text + strspn(text, "0123456789."))
        return false;
    rest += *rest == ' ';
    const char *const unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        number = ldexp(number, 10 * (int)(unit - units + 1));
        rest += strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*rest && strcasecmp(rest, "B") != 0) || number >= (double)(SIZE_MAX / 2))
        return false;
    *bytes = (size_t)number;
    return true;
}

size_spelling size_text(uint64_t bytes)
{
    size_spelling result;
    double number = (double)bytes / 1024;
    const char *unit = units;
    for (; number >= 1024 && unit[1]; unit++)
        number /= 1024;
    if (bytes < 1024)
        snprintf(result.text, sizeof result.text, "%" PRIu64 " B", bytes);
    else
        snprintf(result.text, sizeof result.text, "%.1f %ciB", number, *unit);
    return result;
}

size_spelling count_text(uint64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    size_spelling result = {{0}};
    char *end = result.text;
    for (int at = 0; at < length; at++) {
        if (at && (length - at) % 3 == 0)
            *end++ = ',';
        *end++ = digits[at];
    }
    return result;
}
