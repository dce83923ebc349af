#include "extract/oracle/functions.h"

#include "base/ascii.h"
#include "base/digits.h"
#include "base/escape.h"
#include "base/size.h"
#include "base/utf8.h"
#include "base/value/numeral.h"
#include "base/value/time.h"

/* Nested calls copy a value again and again. */
enum { COPIES_MAX = 4 };
enum { TRIM_LEFT = 1, TRIM_RIGHT = 2 };

bool oracle_make_text(oracle_evaluator *self, slice text, value *out, error *err)
{
    const size_t limit = source_max_record(self->options);
    self->bytes_made += text.len;
    if (text.len > limit || self->bytes_made / COPIES_MAX > limit) {
        error_record(err, ERROR_DATA, "the value grows past %s", size_text(limit).text);
        return error_hint(err, MAX_RECORD_REMEDY);
    }
    *out = text.len ? value_of_slice(VALUE_TEXT, arena_copy(self->memory, text)) : (value){0};
    return true;
}

bool oracle_text_of(oracle_evaluator *self, const value *in, slice *text, error *err)
{
    if (in->form >= VALUE_DATE) {
        error_record(err, ERROR_DATA, "a time is used as text, whose spelling the session decides");
        return error_hint(err, "write the text itself");
    }
    *text = value_has_slice(in) ? value_slice(in)
                                : value_text(in, arena_bytes(self->memory, VALUE_TEXT_MAX));
    return true;
}

static bool argument_text(const oracle_call *call, size_t index, slice *text, error *err)
{
    return oracle_text_of(call->evaluator, &call->arguments[index], text, err);
}

const time_pattern *oracle_compile_mask(slice text, arena *memory, error *err)
{
    const time_pattern *const mask = time_pattern_compile(text, memory, err);
    if (mask && time_pattern_describe(mask).has_year)
        return mask;
    if (mask) {
        error_record(err, ERROR_DATA, "the mask '%s' has no year, so Oracle would take today's",
                     clip(text).text);
        error_record_hint(err, "export whole dates");
    }
    err->kind = ERROR_DATA;
    return NULL;
}

static void forget_masks(oracle_evaluator *self)
{
    self->mask_count = 0;
    arena_reset(&self->mask_memory);
}

static const time_pattern *find_mask(oracle_evaluator *self, slice text, error *err)
{
    for (size_t at = 0; at < self->mask_count; at++)
        if (slice_equal(self->mask_texts[at], text))
            return self->masks[at];
    if (self->mask_count == ORACLE_MASKS_KEPT)
        forget_masks(self);
    const time_pattern *const mask = oracle_compile_mask(text, &self->mask_memory, err);
    if (!mask) {
        forget_masks(self);
        return NULL;
    }
    self->mask_texts[self->mask_count] = arena_copy(&self->mask_memory, text);
    self->masks[self->mask_count++] = mask;
    return mask;
}

/* What follows `name` and its "=" in an argument such as 'NLS_CALENDAR = GREGORIAN'. */
static bool find_nls_setting(slice settings, const char *name, slice *found)
{
    for (; settings.len; settings = slice_after(settings, 1)) {
        if (take_caseless(&settings, name)) {
            skip_spaces(&settings);
            take_byte(&settings, '=');
            skip_spaces(&settings);
            (void)(take_byte(&settings, '\'') || take_byte(&settings, '"'));
            *found = settings;
            return true;
        }
    }
    return false;
}

static bool to_time(const oracle_call *call, value *out, error *err)
{
    oracle_evaluator *const self = call->evaluator;
    *out = call->arguments[0];
    if (out->form >= VALUE_DATE && call->count == 1)
        return true;
    slice text;
    slice mask_text;
    slice settings = {0};
    if (!argument_text(call, 0, &text, err) || !argument_text(call, 1, &mask_text, err) ||
        (call->count > 2 && !argument_text(call, 2, &settings, err)))
        return false;
    if (find_nls_setting(settings, "NLS_CALENDAR", &settings) &&
        !take_caseless(&settings, "GREGORIAN")) {
        error_record(err, ERROR_DATA, "the calendar %s is not supported", clip(settings).text);
        return error_hint(err, "export with NLS_CALENDAR = GREGORIAN");
    }
    /* Some versions of SQL Developer write a NULL so. */
    if (slice_is_caseless(text, "null")) {
        *out = (value){0};
        return true;
    }
    const time_pattern *mask = self->formats[call->variant];
    if (mask_text.len && !(mask = find_mask(self, mask_text, err)))
        return false;
    if (value_read_time(text, mask, self->options->year_pivot, self->memory, out, err))
        return true;
    /* With no mask to go by, the column's own `format` gets its turn. */
    *out = value_of_slice(VALUE_TEXT, text);
    return !mask;
}

static bool from_tz(const oracle_call *call, value *out, error *err)
{
    slice name;
    if (!argument_text(call, 1, &name, err))
        return false;
    const time_zone *const zone = time_zone_find(arena_string(call->evaluator->memory, name), err);
    if (!zone) {
        err->kind = ERROR_DATA;
        return false;
    }
    if (call->arguments[0].form != VALUE_LOCAL_US)
        return error_set(err, ERROR_DATA, "FROM_TZ needs a timestamp without a zone");
    return value_place_in_zone(&call->arguments[0], zone, out, err);
}

static bool has_any(slice text, const char *bytes)
{
    for (size_t at = 0; at < text.len; at++)
        if (text.ptr[at] && strchr(bytes, ascii_upper(text.ptr[at])))
            return true;
    return false;
}

/* In a mask, "." and "," are themselves, while D and G are the session's marks. */
static void choose_marks(const oracle_evaluator *self, slice text, slice mask, slice settings,
                         char marks[2])
{
    const int chosen = self->decimal_mark ? self->decimal_mark : self->options->decimal_mark;
    const bool comma = chosen == ',' || (!chosen && !mask.len && has_any(text, ","));
    memcpy(marks, comma ? ",." : ".,", 2);
    if (has_any(mask, ".,"))
        memcpy(marks, ".,", 2);
    else if (find_nls_setting(settings, "NLS_NUMERIC_CHARACTERS", &settings) && settings.len >= 2)
        memcpy(marks, settings.ptr, 2);
    if (!has_any(mask, ",G"))
        marks[1] = 0;
}

static bool to_number(const oracle_call *call, value *out, error *err)
{
    oracle_evaluator *const self = call->evaluator;
    *out = call->arguments[0];
    if (out->form == VALUE_DECIMAL && call->count == 1)
        return true;
    slice text;
    slice mask;
    slice settings;
    if (!argument_text(call, 0, &text, err) || !argument_text(call, 1, &mask, err) ||
        !argument_text(call, 2, &settings, err))
        return false;
    char marks[3] = {0};
    choose_marks(self, text, mask, settings, marks);
    slice rest = slice_trim(text);
    const bool negative = take_byte(&rest, '-');
    if (has_any(mask, "$L"))
        take_byte(&rest, '$');
    numeral number;
    if (!has_any(mask, "XV") && !(negative && slice_first(rest) == '-') &&
        numeral_parse(rest, marks[0], marks + 1, &number) &&
        magnitude_of(number.exponent) < DECIMAL_DIGITS_MAX && !number.cut) {
        number.negative |= negative;
        *out = value_of_slice(VALUE_DECIMAL,
                              numeral_text(&number, (int)-number.exponent, self->memory));
        return true;
    }
    error_record(err, ERROR_DATA, "TO_NUMBER cannot read \"%s\"%s%s", clip(text).text,
                 mask.len ? " as " : "", clip(mask).text);
    return error_hint(err,
                      "write plain digits; for a decimal comma, set `decimal: ','` under `source`");
}

static bool unchanged(const oracle_call *call, value *out, error *err)
{
    (void)err;
    *out = call->arguments[0];
    return true;
}

static bool to_text(const oracle_call *call, value *out, error *err)
{
    slice text;
    if (!argument_text(call, 0, &text, err))
        return false;
    *out = value_of_slice((value_form)call->variant, text);
    return true;
}

static bool hex_to_raw(const oracle_call *call, value *out, error *err)
{
    slice text;
    if (call->arguments[0].form == VALUE_BYTES)
        return unchanged(call, out, err);
    return argument_text(call, 0, &text, err) &&
           oracle_hex_to_bytes(text, call->evaluator->memory, out, err);
}

bool oracle_hex_to_bytes(slice text, arena *memory, value *out, error *err)
{
    const size_t odd = text.len % 2; /* Oracle supplies a leading zero */
    const size_t len = (text.len + 1) / 2;
    uint8_t *const bytes = arena_bytes(memory, len);
    memset(bytes, 0, len);
    for (size_t at = 0; at < text.len; at++) {
        const int digit = hex_digit_value(text.ptr[at]);
        if (digit < 0) {
            error_record(err, ERROR_DATA, "\"%s\" is not hex", clip(text).text);
            return error_hint(err, "a RAW or BLOB value is written as hex digits");
        }
        bytes[(at + odd) / 2] = (uint8_t)(bytes[(at + odd) / 2] << 4 | digit);
    }
    *out = value_of_slice(VALUE_BYTES, slice_of(bytes, len));
    return true;
}

static bool take_utf16_unit(slice *in, uint32_t *unit)
{
    slice digits;
    *unit = 0;
    if (!take_slice(in, 4, &digits))
        return false;
    for (size_t at = 0; at < digits.len; at++) {
        if (hex_digit_value(digits.ptr[at]) < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)hex_digit_value(digits.ptr[at]);
    }
    return true;
}

static bool take_escaped_character(slice *in, uint32_t *code)
{
    uint32_t low;
    if (!take_utf16_unit(in, code))
        return false;
    if (*code < 0xd800 || *code > 0xdfff)
        return true;
    if (*code > 0xdbff || !take_byte(in, '\\') || !take_utf16_unit(in, &low) || low >> 10 != 0x37)
        return false;
    *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
    return true;
}

static bool unistr(const oracle_call *call, value *out, error *err)
{
    slice text;
    if (!argument_text(call, 0, &text, err))
        return false;
    uint8_t *const start = arena_bytes(call->evaluator->memory, text.len);
    uint8_t *end = start;
    for (slice rest = text; rest.len;) {
        uint32_t code;
        if (!take_byte(&rest, '\\') || slice_first(rest) == '\\') {
            *end++ = rest.ptr[0];
            rest = slice_after(rest, 1);
        } else if (take_escaped_character(&rest, &code)) {
            end = utf8_put(end, code);
        } else {
            error_record(err, ERROR_DATA, "UNISTR cannot read \"%s\"", clip(text).text);
            return error_hint(err,
                              "a backslash starts four hex digits, and surrogates come in pairs");
        }
    }
    *out = value_of_slice(VALUE_TEXT, slice_of(start, (size_t)(end - start)));
    return true;
}

/* CHR counts in the database's character set, and NCHR (the variant) in UTF-16. */
static bool chr(const oracle_call *call, value *out, error *err)
{
    oracle_evaluator *const self = call->evaluator;
    slice digits;
    uint64_t number;
    if (!argument_text(call, 0, &digits, err))
        return false;
    if (!parse_digits(digits.ptr, digits.len, &number) ||
        number > (call->variant ? UINT16_MAX : UINT32_MAX))
        return error_set(err, ERROR_DATA, "no character has the number %s", clip(digits).text);
    uint8_t *const bytes = arena_bytes(self->memory, UTF8_MAX);
    slice text = slice_of(bytes, UTF8_MAX);
    if (call->variant) {
        text.len = (size_t)(utf8_put(bytes, (uint32_t)number) - bytes);
    } else {
        put_be32(bytes, (uint32_t)number);
        while (text.len > 1 && !text.ptr[0])
            text = slice_after(text, 1);
        if (!sql_text_recode(&self->recoder, self->options->encoding, self->memory, &text, err))
            return false;
    }
    *out = value_of_slice(VALUE_TEXT, text);
    if (utf8_is_valid(text))
        return true;
    error_record(err, ERROR_DATA, "CHR(%s) depends on the database's character set",
                 clip(digits).text);
    return error_hint(err, "name it under `source`, as in `encoding: windows-1252`");
}

static bool trim(const oracle_call *call, value *out, error *err)
{
    slice text;
    if (!argument_text(call, 0, &text, err))
        return false;
    while (call->variant & TRIM_LEFT && take_byte(&text, ' ')) {
    }
    while (call->variant & TRIM_RIGHT && text.len && text.ptr[text.len - 1] == ' ')
        text.len--;
    *out = text.len ? value_of_slice(VALUE_TEXT, text) : (value){0};
    return true;
}

static bool replace(const oracle_call *call, value *out, error *err)
{
    slice text;
    slice sought;
    slice instead;
    if (!argument_text(call, 0, &text, err) || !argument_text(call, 1, &sought, err) ||
        !argument_text(call, 2, &instead, err))
        return false;
    buffer result = {0};
    const uint8_t *found;
    while (sought.len && result.len <= source_max_record(call->evaluator->options) &&
           (found = memmem(text.ptr, text.len, sought.ptr, sought.len))) {
        buffer_append(&result, slice_of(text.ptr, (size_t)(found - text.ptr)));
        buffer_append(&result, instead);
        text = slice_after(text, (size_t)(found - text.ptr) + sought.len);
    }
    buffer_append(&result, text);
    const bool ok = oracle_make_text(call->evaluator, buffer_slice(&result), out, err);
    buffer_free(&result);
    return ok;
}

static bool nvl(const oracle_call *call, value *out, error *err)
{
    (void)err;
    *out = call->arguments[call->arguments[0].form == VALUE_NULL];
    return true;
}

#define NAMED(text)                                                                                \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }

/* The commonest come first. */
static const oracle_function functions[] = {
    {NAMED("to_date"), to_time, NLS_DATE, 1, 3, false},
    {NAMED("to_timestamp"), to_time, NLS_TIMESTAMP, 1, 3, false},
    {NAMED("to_timestamp_tz"), to_time, NLS_TIMESTAMP_TZ, 1, 3, false},
    {NAMED("chr"), chr, 0, 1, 1, false},
    {NAMED("to_clob"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("hextoraw"), hex_to_raw, 0, 1, 1, false},
    {NAMED("unistr"), unistr, 0, 1, 1, false},
    {NAMED("to_number"), to_number, 0, 1, 3, false},
    {NAMED("empty_clob"), to_text, VALUE_TEXT, 0, 0, true},
    {NAMED("empty_blob"), to_text, VALUE_BYTES, 0, 0, true},
    {NAMED("to_blob"), hex_to_raw, 0, 1, 1, false},
    {NAMED("to_nclob"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("to_char"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("to_nchar"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("to_yminterval"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("to_dsinterval"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("xmltype"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("sys.xmltype"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("xmltype.createxml"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("sys.xmltype.createxml"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("json"), to_text, VALUE_TEXT, 1, 1, false},
    {NAMED("utl_raw.cast_to_raw"), to_text, VALUE_BYTES, 1, 1, false},
    {NAMED("to_binary_double"), unchanged, 0, 1, 1, false},
    {NAMED("to_binary_float"), unchanged, 0, 1, 1, false},
    {NAMED("nchr"), chr, 1, 1, 1, false},
    {NAMED("from_tz"), from_tz, 0, 2, 2, false},
    {NAMED("trim"), trim, TRIM_LEFT | TRIM_RIGHT, 1, 1, false},
    {NAMED("ltrim"), trim, TRIM_LEFT, 1, 1, false},
    {NAMED("rtrim"), trim, TRIM_RIGHT, 1, 1, false},
    {NAMED("replace"), replace, 0, 2, 3, false},
    {NAMED("nvl"), nvl, 0, 2, 2, true},
};

const oracle_function *oracle_function_named(slice name)
{
    for (size_t at = 0; at < COUNT_OF(functions); at++)
        if (name.len == functions[at].name.len &&
            !strncasecmp((const char *)name.ptr, (const char *)functions[at].name.ptr, name.len))
            return &functions[at];
    return NULL;
}
