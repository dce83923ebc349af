/* A column's `format`. */
#include "base/ascii.h"
#include "base/escape.h"
#include "base/value/converters.h"

static const struct {
    const char *name;
    value_format format;
} named_formats[] = {
    {"epoch_s", {FORMAT_EPOCH, NULL, 0}},  {"epoch_ms", {FORMAT_EPOCH, NULL, 3}},
    {"epoch_us", {FORMAT_EPOCH, NULL, 6}}, {"hex", {FORMAT_HEX, NULL, 0}},
    {"base64", {FORMAT_BASE64, NULL, 0}},
};

static const value_format *refuse_format(const char *pattern, value_type type, error *err)
{
    error_record(err, ERROR_USAGE, "the format '%s' does not suit the type %s",
                 clip(slice_from_string(pattern)).text, type_name(type).text);
    error_record_hint(err,
                      "dates and timestamps take a pattern with a year such as '%%d/%%m/%%Y', "
                      "an Oracle mask, epoch_s, epoch_ms or epoch_us; bytes take hex or base64; "
                      "for numbers, set `decimal` and `thousands` under `source`");
    return NULL;
}

const value_format *value_format_compile(const char *pattern, value_type type, arena *memory,
                                         error *err)
{
    for (size_t at = 0; at < COUNT_OF(named_formats); at++) {
        const value_format *const format = &named_formats[at].format;
        if (strcasecmp(pattern, named_formats[at].name) != 0)
            continue;
        const bool suits =
            format->kind == FORMAT_EPOCH ? type_is_time(type) : type.kind == TYPE_BYTES;
        return suits ? format : refuse_format(pattern, type, err);
    }
    if (!type_is_time(type) || !strncasecmp(pattern, "epoch", 5))
        return refuse_format(pattern, type, err);
    value_format *const format = arena_zeroed(memory, 1, sizeof *format);
    format->pattern = time_pattern_compile(slice_from_string(pattern), memory, err);
    if (!format->pattern)
        return NULL;
    return time_pattern_describe(format->pattern).has_year ? format
                                                           : refuse_format(pattern, type, err);
}

/* Of either alphabet: the standard one, or that for URLs. */
static int base64_digit_value(uint8_t byte)
{
    if (ascii_is_letter(byte))
        return byte >= 'a' ? byte - 'a' + 26 : byte - 'A';
    if (ascii_is_digit(byte))
        return byte - '0' + 52;
    return byte == '+' || byte == '-' ? 62 : byte == '/' || byte == '_' ? 63 : -1;
}

static bool base64_decode(buffer *out, slice text)
{
    for (int padding = 0; padding < 2 && text.len && text.ptr[text.len - 1] == '='; padding++)
        text.len--;
    unsigned bits = 0;
    unsigned held = 0;
    for (size_t at = 0; at < text.len; at++) {
        const int digit = base64_digit_value(text.ptr[at]);
        if (digit < 0 && !ascii_is_space(text.ptr[at]))
            return false;
        if (digit < 0)
            continue;
        bits = bits << 6 | (unsigned)digit;
        held += 6;
        if (held >= 8) {
            held -= 8;
            buffer_append_byte(out, (uint8_t)(bits >> held));
        }
    }
    return held < 6;
}

bool decode_formatted_bytes(const value_format *format, slice text, arena *memory, value *out,
                            error *err)
{
    const bool hex = format->kind == FORMAT_HEX;
    slice digits = text;
    if (hex && !take_caseless(&digits, "0x"))
        take_caseless(&digits, "\\x");
    buffer bytes = {0};
    const bool ok = hex ? hex_decode(&bytes, digits) : base64_decode(&bytes, digits);
    *out = value_of_slice(VALUE_BYTES, arena_copy(memory, buffer_slice(&bytes)));
    buffer_free(&bytes);
    if (ok)
        return true;
    error_record(err, ERROR_DATA, "\"%s\" is not %s", clip(text).text, hex ? "hex" : "base64");
    return error_hint(err, "correct the value, or drop the column's `format` to keep its text");
}
