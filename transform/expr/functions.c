#include "transform/expr/functions.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <md5.h>

#include "base/ascii.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "base/value/convert.h"
#include "base/value/time.h"
#include "transform/expr/build.h"
#include "transform/expr/letters.h"
#include "transform/expr/vector.h"

typedef struct {
    const expr *call;
    arena *memory;
    buffer *scratch; /* empty at the start of each row */
    error *err;
} context;

/* The value is not NULL. */
typedef bool kernel(const context *self, const value *in, value *out);

static bool give(const context *self, slice bytes, value *out)
{
    *out = value_of_slice(self->call->type.kind == TYPE_STRING ? VALUE_TEXT : VALUE_BYTES, bytes);
    return true;
}

static bool give_scratch(const context *self, value *out)
{
    return give(self, arena_copy(self->memory, buffer_slice(self->scratch)), out);
}

static bool is_textual(const value *in)
{
    return in->form == VALUE_TEXT || in->form == VALUE_BYTES;
}

static size_t character_length(const value *in, slice rest)
{
    size_t length = 1;
    while (in->form == VALUE_TEXT && length < rest.len && (rest.ptr[length] & 0xc0) == 0x80)
        length++;
    return length;
}

static bool apply_text(const context *self, const value *in, value *out)
{
    uint8_t room[VALUE_TEXT_MAX];
    const slice text = value_text(in, room);
    if (in->form == VALUE_BYTES && !utf8_is_valid(text)) {
        error_set(self->err, ERROR_DATA, "\"%s\" is not UTF-8", clip(text).text);
        return error_hint(self->err, "use hex() to make text of any bytes");
    }
    return give(self, value_has_slice(in) ? text : arena_copy(self->memory, text), out);
}

static bool apply_time_text(const context *self, const value *in, value *out)
{
    value_append_formatted(self->scratch, in, self->call->compiled_pattern, self->call->zone);
    return give_scratch(self, out);
}

static bool apply_pad(const context *self, const value *in, value *out)
{
    const size_t width = self->call->number;
    uint8_t room[VALUE_TEXT_MAX];
    const slice text = value_text(in, room);
    if (!is_textual(in) && !ascii_is_digit(text.ptr[0])) {
        error_set(self->err, ERROR_DATA, "%s is negative or not finite", clip(text).text);
        return error_hint(self->err, "use ordered() for numbers of either sign");
    }
    if (text.len > width) {
        error_set(self->err, ERROR_DATA, "\"%s\" is longer than %zu bytes", clip(text).text, width);
        return error_hint(self->err, "pad to %zu or more", text.len);
    }
    if (text.len && !text.ptr[text.len - 1]) {
        error_set(self->err, ERROR_DATA, "\"%s\" ends with a zero byte, as the padding does",
                  clip(text).text);
        return error_hint(self->err, "pad its hex() instead");
    }
    uint8_t *const padded =
        memset(arena_bytes(self->memory, width), is_textual(in) ? 0 : '0', width);
    put_slice(is_textual(in) ? padded : padded + width - text.len, text);
    return give(self, slice_of(padded, width), out);
}

static bool apply_reverse(const context *self, const value *in, value *out)
{
    uint8_t room[VALUE_TEXT_MAX];
    const slice text = value_text(in, room);
    uint8_t *const reversed = arena_bytes(self->memory, text.len);
    for (slice rest = text; rest.len;) {
        const size_t length = character_length(in, rest);
        put_slice(reversed + rest.len - length, slice_of(rest.ptr, length));
        rest = slice_after(rest, length);
    }
    return give(self, slice_of(reversed, text.len), out);
}

static bool apply_left(const context *self, const value *in, value *out)
{
    uint8_t room[VALUE_TEXT_MAX];
    const slice text = value_text(in, room);
    slice start = slice_of(text.ptr, 0);
    for (size_t taken = 0; taken < self->call->number && start.len < text.len; taken++)
        start.len += character_length(in, slice_after(text, start.len));
    return give(self, value_has_slice(in) ? start : arena_copy(self->memory, start), out);
}

static bool apply_inverse(const context *self, const value *in, value *out)
{
    if (in->form == VALUE_UINT && in->u > INT64_MAX) {
        error_set(self->err, ERROR_DATA, "%" PRIu64 " is over the int64 maximum", in->u);
        return error_hint(self->err, "leave inverse() out, and scan in reverse");
    }
    *out = (value){.u = (uint64_t)INT64_MAX - in->u, .form = VALUE_INT};
    return true;
}

static bool apply_ordered(const context *self, const value *in, value *out)
{
    const value_type type = self->call->arguments[0]->type;
    const uint8_t flip = type_is_float(type) && in->ptr[0] & 0x80 ? 0xff : 0;
    uint8_t *const bytes = arena_bytes(self->memory, in->len);
    for (size_t at = 0; at < in->len; at++)
        bytes[at] = in->ptr[at] ^ flip;
    if (!flip && !type_is_unsigned(type))
        bytes[0] = in->ptr[0] ^ 0x80;
    return give(self, slice_of(bytes, in->len), out);
}

static bool apply_salt(const context *self, const value *in, value *out)
{
    const uint32_t crc = crc32_gzip_refl(0, in->ptr, in->len);
    *out = (value){.u = crc % (uint32_t)self->call->number, .form = VALUE_UINT};
    return true;
}

static bool apply_md5(const context *self, const value *in, value *out)
{
    uint8_t *const digest = arena_bytes(self->memory, MD5_DIGEST_LENGTH);
    MD5_CTX state;
    MD5Init(&state);
    MD5Update(&state, in->ptr, in->len);
    MD5Final(digest, &state);
    return give(self, slice_of(digest, MD5_DIGEST_LENGTH), out);
}

static bool apply_hex(const context *self, const value *in, value *out)
{
    if (in->len > INT32_MAX / 2)
        return error_set(self->err, ERROR_DATA, "the value is over 1 GiB long");
    hex_append(self->scratch, value_slice(in));
    return give_scratch(self, out);
}

static int64_t millis_of(value time)
{
    return time.form == VALUE_TIMESTAMP_US ? floor_divide(time.i, 1000) : time.i;
}

static bool apply_trunc(const context *self, const value *in, value *out)
{
    const value start = value_truncate_time(in, self->call->unit, self->call->zone);
    *out = value_of_int(value_form_of(self->call->type), millis_of(start));
    return true;
}

static bool apply_millis(const context *self, const value *in, value *out)
{
    (void)self;
    *out = value_of_int(VALUE_INT, millis_of(*in));
    return true;
}

static bool apply_case(const context *self, const value *in, value *out)
{
    const bool is_lower = self->call->kind == EXPR_LOWER;
    for (slice rest = value_slice(in); rest.len;) {
        uint32_t code = rest.ptr[0];
        const size_t length = code < 0x80 ? 1 : utf8_decode(rest, &code);
        if (!length)
            return error_set(self->err, ERROR_DATA, "\"%s\" is not UTF-8",
                             clip(value_slice(in)).text);
        code = is_lower ? letter_lower(code) : letter_upper(code);
        buffer_commit(self->scratch, utf8_put(buffer_reserve(self->scratch, UTF8_MAX), code));
        rest = slice_after(rest, length);
    }
    return give_scratch(self, out);
}

static bool apply_trim(const context *self, const value *in, value *out)
{
    return give(self, slice_trim(value_slice(in)), out);
}

/* An integer becomes a time as epoch milliseconds; a time becomes the number that it holds. */
static bool apply_cast(const context *self, const value *in, value *out)
{
    const conversion to = {.type = self->call->type, .zone = self->call->zone};
    value from = *in;
    if (type_is_time(to.type) && (in->form == VALUE_INT || (in->form == VALUE_UINT && in->i >= 0)))
        from.form = VALUE_TIMESTAMP;
    else if (type_is_integer(to.type) && in->form >= VALUE_DATE)
        from.form = VALUE_INT;
    return value_convert_many(&to, &from, 1, self->memory, out, self->err) == 1;
}

static const struct {
    kernel *apply;
    bool takes_bytes;
} kernels[] = {
    [EXPR_TEXT] = {apply_text, false},      [EXPR_TIME_TEXT] = {apply_time_text, false},
    [EXPR_PAD] = {apply_pad, false},        [EXPR_REVERSE] = {apply_reverse, false},
    [EXPR_LEFT] = {apply_left, false},      [EXPR_INVERSE] = {apply_inverse, false},
    [EXPR_ORDERED] = {apply_ordered, true}, [EXPR_SALT] = {apply_salt, true},
    [EXPR_MD5] = {apply_md5, true},         [EXPR_HEX] = {apply_hex, true},
    [EXPR_TRUNC] = {apply_trunc, false},    [EXPR_MILLIS] = {apply_millis, false},
    [EXPR_LOWER] = {apply_case, false},     [EXPR_UPPER] = {apply_case, false},
    [EXPR_TRIM] = {apply_trim, false},      [EXPR_CAST] = {apply_cast, false},
};

value_vector function_evaluate(const expr *call, const expr_rows *rows)
{
    value_vector in = expr_evaluate(call->arguments[0], rows);
    if (kernels[call->kind].takes_bytes)
        in = vector_bytes(in, call->arguments[0]->type, rows);
    kernel *const apply = kernels[call->kind].apply;
    error err;
    const context self = {call, rows->memory, rows->scratch, &err};
    vector_draft out = vector_start(rows);
    for (size_t row = 0; row < rows->row_count; row++) {
        rows->scratch->len = 0;
        if (in.values[row].form == VALUE_NULL) {
            vector_fail(&out, row, vector_flaw(in, row), rows);
        } else if (!apply(&self, &in.values[row], &out.values[row])) {
            error_wrap(&err, "%s", clip(call->text).text);
            vector_fail(&out, row, flaw_from_error(&err, rows->memory), rows);
        }
    }
    return vector_finish(out);
}
