/* field   := length:i32 bytes          a length of -1 is NULL; all integers are big-endian
 * numeric := count:u16 weight:i16 sign:u16 scale:u16 digit:u16*    in base 10000, the first digit
 *                                                                  being worth 10000^weight
 * Dates count days, and timestamps microseconds, from 2000-01-01; their extremes are infinities. */
#include "extract/postgres/live/binary.h"

#include "base/time/civil.h"

enum { DAYS_BEFORE_2000 = 10957, NUMERIC_HEADER = 8, UUID_SIZE = 16, JSONB_VERSION = 1 };

enum {
    SIGN_MINUS = 0x4000,
    SIGN_NAN = 0xC000,
    SIGN_INFINITY = 0xD000,
    SIGN_MINUS_INFINITY = 0xF000,
};

static value text_of(const char *text)
{
    return value_of_slice(VALUE_TEXT, slice_from_string(text));
}

static value infinity(bool is_negative)
{
    return text_of(is_negative ? "-infinity" : "infinity");
}

static uint8_t *put_digit(uint8_t *out, slice digits, long index)
{
    const bool is_stored = index >= 0 && (size_t)index < digits.len / 2;
    const unsigned digit = is_stored ? get_be16(digits.ptr + 2 * index) : 0;
    out[0] = (uint8_t)('0' + digit / 1000);
    out[1] = (uint8_t)('0' + digit / 100 % 10);
    out[2] = (uint8_t)('0' + digit / 10 % 10);
    out[3] = (uint8_t)('0' + digit % 10);
    return out + 4;
}

static value finite_numeric(slice field, arena *memory)
{
    const slice digits = slice_after(field, NUMERIC_HEADER);
    const long weight = (int16_t)get_be16(field.ptr + 2);
    const long whole_digits = weight < 0 ? 1 : weight + 1;
    const size_t scale = get_be16(field.ptr + 6);
    uint8_t *start = arena_bytes(memory, 4 * (size_t)whole_digits + scale + 5) + 1;
    uint8_t *out = start;
    for (long at = 0; at < whole_digits; at++)
        out = put_digit(out, digits, weight < 0 ? -1 : at);
    while (*start == '0' && start + 1 < out)
        start++;
    if (get_be16(field.ptr + 4) == SIGN_MINUS)
        *--start = '-';
    const uint8_t *const end = scale ? out + 1 + scale : out;
    *out++ = '.';
    for (long at = weight + 1; out < end; at++)
        out = put_digit(out, digits, at);
    return value_of_slice(VALUE_DECIMAL, slice_of(start, (size_t)(end - start)));
}

static value numeric(slice field, arena *memory)
{
    switch (get_be16(field.ptr + 4)) {
    case SIGN_NAN:
        return text_of("NaN");
    case SIGN_INFINITY:
        return text_of("Infinity");
    case SIGN_MINUS_INFINITY:
        return text_of("-Infinity");
    default:
        return finite_numeric(field, memory);
    }
}

static value date(int32_t days)
{
    if (days == INT32_MIN || days == INT32_MAX)
        return infinity(days < 0);
    return value_of_int(VALUE_DATE, ((int64_t)days + DAYS_BEFORE_2000) * MS_PER_DAY);
}

/* PostgreSQL's last thirty years do not fit 64 bits when counted from 1970. */
__attribute__((cold)) static value last_years(int64_t since_2000, value_form form, arena *memory)
{
    const civil_time time =
        civil_from_seconds(since_2000 / US_PER_SECOND + DAYS_BEFORE_2000 * SECONDS_PER_DAY);
    return text_of(arena_format(memory, "%d-%02d-%02d %02d:%02d:%02d.%06d%s", time.year, time.month,
                                time.day, time.hour, time.minute, time.second,
                                (int)(since_2000 % US_PER_SECOND),
                                form == VALUE_LOCAL_US ? "" : "+00"));
}

static inline value timestamp(int64_t since_2000, value_form form, arena *memory)
{
    const int64_t offset = DAYS_BEFORE_2000 * SECONDS_PER_DAY * US_PER_SECOND;
    if (since_2000 == INT64_MIN || since_2000 == INT64_MAX)
        return infinity(since_2000 < 0);
    if (since_2000 > INT64_MAX - offset)
        return last_years(since_2000, form, memory);
    return value_of_int(form, since_2000 + offset);
}

static value uuid(const uint8_t *bytes, arena *memory)
{
    static const uint8_t hex[] = "0123456789abcdef";
    const size_t length = 2 * UUID_SIZE + 4;
    uint8_t *const start = arena_bytes(memory, length);
    uint8_t *out = start;
    for (size_t at = 0; at < UUID_SIZE; at++) {
        if (at == 4 || at == 6 || at == 8 || at == 10)
            *out++ = '-';
        *out++ = hex[bytes[at] >> 4];
        *out++ = hex[bytes[at] & 15];
    }
    return value_of_slice(VALUE_TEXT, slice_of(start, length));
}

static value float32(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return (value){.f = number, .form = VALUE_FLOAT32};
}

static inline bool is_whole(wire_form form, slice field)
{
    static const uint8_t sizes[WIRE_JSONB + 1] = {
        [WIRE_BOOL] = 1,   [WIRE_INT16] = 2,     [WIRE_INT32] = 4,       [WIRE_INT64] = 8,
        [WIRE_UINT32] = 4, [WIRE_FLOAT32] = 4,   [WIRE_FLOAT64] = 8,     [WIRE_DATE] = 4,
        [WIRE_UUID] = 16,  [WIRE_TIMESTAMP] = 8, [WIRE_TIMESTAMPTZ] = 8,
    };
    if (sizes[form])
        return field.len == sizes[form];
    if (form == WIRE_NUMERIC)
        return field.len >= NUMERIC_HEADER &&
               field.len == NUMERIC_HEADER + 2U * get_be16(field.ptr);
    return form != WIRE_JSONB || (field.len && field.ptr[0] == JSONB_VERSION);
}

static inline value decode(wire_form form, slice field, arena *memory)
{
    switch (form) {
    case WIRE_TEXT:
        return value_of_slice(VALUE_TEXT, arena_copy(memory, field));
    case WIRE_BYTES:
        return value_of_slice(VALUE_BYTES, arena_copy(memory, field));
    case WIRE_BOOL:
        return value_of_int(VALUE_BOOL, field.ptr[0] != 0);
    case WIRE_INT16:
        return value_of_int(VALUE_INT, (int16_t)get_be16(field.ptr));
    case WIRE_INT32:
        return value_of_int(VALUE_INT, (int32_t)get_be32(field.ptr));
    case WIRE_INT64:
        return value_of_int(VALUE_INT, (int64_t)get_be64(field.ptr));
    case WIRE_UINT32:
        return value_of_int(VALUE_UINT, get_be32(field.ptr));
    case WIRE_FLOAT32:
        return float32(get_be32(field.ptr));
    case WIRE_FLOAT64:
        return (value){.u = get_be64(field.ptr), .form = VALUE_FLOAT64};
    case WIRE_NUMERIC:
        return numeric(field, memory);
    case WIRE_DATE:
        return date((int32_t)get_be32(field.ptr));
    case WIRE_TIMESTAMP:
        return timestamp((int64_t)get_be64(field.ptr), VALUE_LOCAL_US, memory);
    case WIRE_TIMESTAMPTZ:
        return timestamp((int64_t)get_be64(field.ptr), VALUE_TIMESTAMP_US, memory);
    case WIRE_UUID:
        return uuid(field.ptr, memory);
    case WIRE_JSONB:
        break;
    }
    return value_of_slice(VALUE_TEXT, arena_copy(memory, slice_after(field, 1)));
}

bool postgres_decode_fields(slice fields, const wire_form *forms, size_t count, arena *memory,
                            value *out, size_t stride)
{
    for (size_t at = 0; at < count; at++, out += stride) {
        slice field;
        if (!take_slice(&fields, sizeof(uint32_t), &field))
            return false;
        const uint32_t length = get_be32(field.ptr);
        if (length == UINT32_MAX)
            *out = (value){.form = VALUE_NULL};
        else if (take_slice(&fields, length, &field) && is_whole(forms[at], field))
            *out = decode(forms[at], field, memory);
        else
            return false;
    }
    return fields.len == 0;
}
