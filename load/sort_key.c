#include "load/sort_key.h"

enum { GROUP = 8, MORE_FOLLOWS = GROUP + 1 };

static size_t framed_size(size_t len)
{
    return (len ? (len + GROUP - 1) / GROUP : 1) * (GROUP + 1);
}

static uint8_t *put_framed(uint8_t *out, slice bytes)
{
    for (; bytes.len > GROUP; bytes = slice_after(bytes, GROUP), out += GROUP + 1) {
        memcpy(out, bytes.ptr, GROUP);
        out[GROUP] = MORE_FOLLOWS;
    }
    memset(out, 0, GROUP);
    put_slice(out, bytes);
    out[GROUP] = (uint8_t)bytes.len;
    return out + GROUP + 1;
}

static slice take_framed(slice *key, buffer *into)
{
    const uint8_t *group = key->ptr;
    if (group[GROUP] != MORE_FOLLOWS) {
        *key = slice_after(*key, GROUP + 1);
        return slice_of(group, group[GROUP]);
    }
    into->len = 0;
    uint8_t *out = buffer_reserve(into, key->len);
    for (; group[GROUP] == MORE_FOLLOWS; group += GROUP + 1, out += GROUP)
        memcpy(out, group, GROUP);
    memcpy(out, group, GROUP);
    buffer_commit(into, out + group[GROUP]);
    *key = slice_after(*key, (size_t)(group - key->ptr) + GROUP + 1);
    return buffer_slice(into);
}

size_t sort_key_framed_size(const table_plan *table, size_t family, const cell *first)
{
    const family_plan *const plan = &table->families[family];
    return framed_size(first->row.len) + 1 +
           (plan->by_cell ? framed_size(first->qualifier.len) : 0) +
           (plan->event_time ? sizeof first->timestamp : 0);
}

uint8_t *sort_key_put_framed(uint8_t *out, const table_plan *table, size_t family,
                             const cell *first)
{
    const family_plan *const plan = &table->families[family];
    out = put_framed(out, first->row);
    *out++ = plan->rank;
    if (plan->by_cell)
        out = put_framed(out, first->qualifier);
    return plan->event_time ? put_be64(out, (uint64_t)(INT64_MAX - first->timestamp)) : out;
}

void sort_key_parse_framed(sort_key *self, const table_plan *table, slice key)
{
    self->row = take_framed(&key, &self->unframed[0]);
    self->rank = key.ptr[0];
    key = slice_after(key, 1);
    const family_plan *const plan = &table->families[self->rank];
    self->qualifier = plan->by_cell ? take_framed(&key, &self->unframed[1]) : slice_of(key.ptr, 0);
    self->timestamp = INT64_MAX - (plan->event_time ? (int64_t)get_be64(key.ptr) : 0);
}

slice sort_key_before_row(const table_plan *table, slice row, arena *memory)
{
    uint8_t *const key = arena_bytes(memory, table->prefix_size + framed_size(row.len));
    uint8_t *end = table->prefix_size ? put_be16(key, (uint16_t)table->index) : key;
    end = table->framed_keys ? put_framed(end, row) : put_slice(end, row);
    return slice_of(key, (size_t)(end - key));
}

void sort_key_free(sort_key *self)
{
    buffer_free(&self->unframed[0]);
    buffer_free(&self->unframed[1]);
}
