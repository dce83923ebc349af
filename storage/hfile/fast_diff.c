/*   block := plain_size:i32 first next*
 *   first := 0:u8 key_size value_size 0 key value
 *   next  := flags:u8 [key_size] [value_size] shared column timestamp [type:u8] [value]
 * Sizes are varints. `shared` counts the leading bytes that the key has in common with the one
 * before, up to the end of the qualifier, and `column` is the rest of row and qualifier: the family
 * is never repeated. The low flag bits count shared bytes of the timestamp; the others stand for
 * the parts in brackets. */
#include "storage/hfile/fast_diff.h"

#include "storage/hfile/wire.h"

enum {
    SHARED_TIMESTAMP_MASK = 0x07,
    SAME_KEY_SIZE = 0x08,
    SAME_VALUE_SIZE = 0x10,
    SAME_TYPE = 0x20,
    SAME_VALUE = 0x40,
};
enum { CELL_OVERHEAD_MAX = 1 + 3 * VARINT_MAX };

static size_t shared_prefix(const uint8_t *a, const uint8_t *b, size_t limit)
{
    size_t at = 0;
    for (; at + 8 <= limit; at += 8) {
        const uint64_t difference = get_le64(a + at) ^ get_le64(b + at);
        if (difference)
            return at + (size_t)__builtin_ctzll(difference) / 8;
    }
    while (at < limit && a[at] == b[at])
        at++;
    return at;
}

static uint8_t *put_first(uint8_t *out, const uint8_t *start)
{
    const slice key = cell_key(start);
    const slice value = cell_value(start);
    *out++ = 0;
    out = put_varint(put_varint(put_varint(out, key.len), value.len), 0);
    return put_slice(put_slice(out, key), value);
}

static uint8_t *put_next(uint8_t *out, const uint8_t *start, const uint8_t *before)
{
    const slice key = cell_key(start);
    const slice value = cell_value(start);
    const slice last_key = cell_key(before);
    const slice last_value = cell_value(before);
    const slice column = slice_of(key.ptr, key.len - KEY_TAIL_SIZE);
    const uint8_t *const tail = column.ptr + column.len;
    const uint8_t *const last_tail = last_key.ptr + last_key.len - KEY_TAIL_SIZE;

    const size_t shared_timestamp = shared_prefix(tail, last_tail, SHARED_TIMESTAMP_MASK);
    const size_t flags = shared_timestamp | (key.len == last_key.len ? SAME_KEY_SIZE : 0) |
                         (value.len == last_value.len ? SAME_VALUE_SIZE : 0) |
                         (tail[8] == last_tail[8] ? SAME_TYPE : 0) |
                         (slice_equal(value, last_value) ? SAME_VALUE : 0);
    *out++ = (uint8_t)flags;
    if (!(flags & SAME_KEY_SIZE))
        out = put_varint(out, key.len);
    if (!(flags & SAME_VALUE_SIZE))
        out = put_varint(out, value.len);

    const size_t shared =
        shared_prefix(key.ptr, last_key.ptr, size_min(key.len, last_key.len) - KEY_TAIL_SIZE);
    out = put_varint(out, shared);
    const size_t row_end = 2 + key_row(key).len;
    if (shared < row_end) {
        out = put_slice(out, slice_of(key.ptr + shared, row_end - shared));
        out = put_slice(out, slice_after(column, row_end + 1 + key.ptr[row_end]));
    } else {
        out = put_slice(out, slice_after(column, shared));
    }
    out = put_slice(out, slice_after(slice_of(tail, 8), shared_timestamp));
    if (!(flags & SAME_TYPE))
        *out++ = tail[8];
    return flags & SAME_VALUE ? out : put_slice(out, value);
}

void fast_diff_encode(slice cells, buffer *out)
{
    append_be32(out, (uint32_t)cells.len);
    const uint8_t *before = NULL;
    for (const uint8_t *at = cells.ptr; at < cells.ptr + cells.len; at += cell_size(at)) {
        uint8_t *const room = buffer_reserve(out, CELL_OVERHEAD_MAX + cell_size(at));
        buffer_commit(out, before ? put_next(room, at, before) : put_first(room, at));
        before = at;
    }
}

/* Fills `out` from its first `shared` bytes in `like`, and the rest from `in`. */
static inline bool take_rest(slice *in, uint8_t *out, size_t size, const uint8_t *like,
                             size_t shared)
{
    slice rest;
    if (shared > size || !take_slice(in, size - shared, &rest))
        return false;
    put_slice(put_slice(out, slice_of(like, shared)), rest);
    return true;
}

/* Row, family and qualifier. */
static bool take_column(slice *in, uint8_t *out, size_t size, slice last_key, size_t shared)
{
    if (shared > last_key.len - KEY_TAIL_SIZE)
        return false;
    const size_t last_row_end = 2 + key_row(last_key).len;
    if (shared >= last_row_end)
        return take_rest(in, out, size, last_key.ptr, shared);

    uint8_t row_size[2];
    slice ahead = *in;
    if (!take_rest(&ahead, row_size, sizeof row_size, last_key.ptr, size_min(shared, 2)))
        return false;
    const size_t row_end = 2 + (size_t)get_be16(row_size);
    const uint8_t *const family = last_key.ptr + last_row_end;
    return row_end <= size && take_rest(in, out, row_end, last_key.ptr, shared) &&
           take_rest(in, out + row_end, size - row_end, family, 1 + (size_t)family[0]);
}

static bool take_next(slice *in, uint8_t *start, const uint8_t *before, uint8_t flags,
                      size_t shared)
{
    const slice last_key = cell_key(before);
    const slice last_value = cell_value(before);
    const uint8_t *const last_tail = last_key.ptr + last_key.len - KEY_TAIL_SIZE;
    const size_t column_size = cell_key(start).len - KEY_TAIL_SIZE;
    const size_t value_size = cell_value(start).len;
    uint8_t *const tail = start + CELL_HEADER_SIZE + column_size;
    return take_column(in, start + CELL_HEADER_SIZE, column_size, last_key, shared) &&
           take_rest(in, tail, 8, last_tail, flags & SHARED_TIMESTAMP_MASK) &&
           take_rest(in, tail + 8, 1, last_tail + 8, flags & SAME_TYPE ? 1 : 0) &&
           take_rest(in, tail + KEY_TAIL_SIZE, value_size, last_value.ptr,
                     flags & SAME_VALUE ? last_value.len : 0);
}

static bool skip_extras(slice *in, cell_format format)
{
    slice tags;
    uint64_t mvcc;
    return (!format.has_tags || take_delimited(in, &tags)) &&
           (!format.has_mvcc || take_vlong(in, &mvcc));
}

bool fast_diff_decode(slice encoded, cell_format format, buffer *out)
{
    uint32_t plain_size;
    if (!take_be32(&encoded, &plain_size) || plain_size > BLOCK_PAYLOAD_MAX)
        return false;
    out->len = 0;
    buffer_reserve(out, plain_size);
    uint64_t key = 0;
    uint64_t value = 0;
    const uint8_t *before = NULL;
    for (slice lead; take_slice(&encoded, 1, &lead);) {
        const uint8_t flags = lead.ptr[0];
        uint64_t shared;
        if ((!(flags & SAME_KEY_SIZE) && !take_varint(&encoded, &key)) ||
            (!(flags & SAME_VALUE_SIZE) && !take_varint(&encoded, &value)) ||
            !take_varint(&encoded, &shared) || key < KEY_OVERHEAD || key > plain_size ||
            value > plain_size || CELL_HEADER_SIZE + key + value > plain_size - out->len)
            return false;
        uint8_t *const start = out->ptr + out->len;
        uint8_t *const body = put_be32(put_be32(start, (uint32_t)key), (uint32_t)value);
        const bool taken = before ? take_next(&encoded, start, before, flags, shared)
                                  : take_rest(&encoded, body, key + value, NULL, 0);
        if (!taken || !key_is_whole(cell_key(start)) || !skip_extras(&encoded, format))
            return false;
        out->len += cell_size(start);
        before = start;
    }
    return true;
}
