#include "storage/hfile/wire.h"

/* A vlong over 127 is the byte VLONG_BASE - n, then n big-endian bytes. */
enum { VLONG_BASE = 0x90 };

void append_be32(buffer *out, uint32_t number)
{
    buffer_commit(out, put_be32(buffer_reserve(out, sizeof number), number));
}

void append_be64(buffer *out, uint64_t number)
{
    buffer_commit(out, put_be64(buffer_reserve(out, sizeof number), number));
}

void append_sized(buffer *out, slice bytes)
{
    size_t width = 1;
    if (bytes.len > INT8_MAX) {
        width = 8 - (size_t)__builtin_clzll(bytes.len) / 8;
        buffer_append_byte(out, (uint8_t)(VLONG_BASE - width));
    }
    while (width--)
        buffer_append_byte(out, (uint8_t)(bytes.len >> 8 * width));
    buffer_append(out, bytes);
}

void append_delimited(buffer *out, slice bytes)
{
    buffer_append_varint(out, bytes.len);
    buffer_append(out, bytes);
}

bool take_be32(slice *in, uint32_t *number)
{
    slice bytes;
    if (!take_slice(in, sizeof *number, &bytes))
        return false;
    *number = get_be32(bytes.ptr);
    return true;
}

bool take_be64(slice *in, uint64_t *number)
{
    slice bytes;
    if (!take_slice(in, sizeof *number, &bytes))
        return false;
    *number = get_be64(bytes.ptr);
    return true;
}

bool take_prefix(slice *in, const char *prefix)
{
    slice taken;
    return take_slice(in, strlen(prefix), &taken) && slice_equal(taken, slice_from_string(prefix));
}

bool take_vlong(slice *in, uint64_t *number)
{
    slice bytes;
    if (!take_slice(in, 1, &bytes))
        return false;
    const uint8_t lead = bytes.ptr[0];
    if (lead > INT8_MAX) {
        if (lead >= VLONG_BASE || lead < VLONG_BASE - 8)
            return false;
        if (!take_slice(in, (size_t)(VLONG_BASE - lead), &bytes))
            return false;
    }
    *number = 0;
    for (size_t at = 0; at < bytes.len; at++)
        *number = *number << 8 | bytes.ptr[at];
    return true;
}

bool take_sized(slice *in, slice *bytes)
{
    uint64_t size;
    return take_vlong(in, &size) && take_slice(in, size, bytes);
}

bool take_delimited(slice *in, slice *bytes)
{
    uint64_t size;
    return take_varint(in, &size) && take_slice(in, size, bytes);
}
