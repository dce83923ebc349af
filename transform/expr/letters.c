#include "transform/expr/letters.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <wctype.h>

#include "base/utf8.h"

static locale_t unicode_locale;

static void load_locale(void)
{
    /* Part of the C library itself since glibc 2.35. */
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode_locale)
        unicode_locale = newlocale(LC_CTYPE_MASK, "C", (locale_t)0);
}

static locale_t unicode(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
    return unicode_locale;
}

bool letter_is_alphanumeric(uint32_t code)
{
    return code < 0x80 ? isalnum((int)code) : iswalnum_l(code, unicode());
}

uint32_t letter_lower(uint32_t code)
{
    if (code < 0x80)
        return code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code;
    return towlower_l(code, unicode());
}

uint32_t letter_upper(uint32_t code)
{
    if (code < 0x80)
        return code >= 'a' && code <= 'z' ? code - ('a' - 'A') : code;
    return towupper_l(code, unicode());
}

static uint32_t take_folded(const char **text)
{
    uint32_t code = (uint8_t) * *text;
    const size_t length =
        code < 0x80 ? 1 : utf8_decode(slice_of(*text, strnlen(*text, UTF8_MAX)), &code);
    if (!length)
        return UINT32_MAX - (uint8_t) * (*text)++;
    *text += length;
    return letter_lower(code);
}

bool letters_equal_but_for_case(const char *a, const char *b)
{
    while (*a && *b)
        if (take_folded(&a) != take_folded(&b))
            return false;
    return *a == *b;
}
