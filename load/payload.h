/* What a sort record carries besides its key.
 *
 *   payload := tag:varint body reject_line? place place_size:u8
 *   tag     := entry << 4 | flags
 *   body    := (0:varint | size + 1:varint value)*       a whole row: each slot of the layout
 *            | slot:varint value                         one cell
 *   reject_line := text size:u32                         only under `on_duplicate: reject`
 *   place   := part:varint line:varint item:varint
 *
 * The tail is read from the end, and only when two records collide. A counter's value is 16 bytes,
 * so that whether a sum overflows does not depend on the order of adding. */
#ifndef LOAD_PAYLOAD_H
#define LOAD_PAYLOAD_H

#include "load/job.h"

enum {
    /* Which count the source row is in, for as long as this record survives. */
    TAG_COUNTED = 3,
    TAG_COUNTED_LOADED = 1,
    TAG_COUNTED_FILTERED = 2,
    TAG_COUNTED_DELETED = 3,
    TAG_NO_VALUE = 4, /* a cell is NULL; all the slots of a row are */
    TAG_DELETES = 8,
    TAG_ENTRY_SHIFT = 4,
};

enum { COUNTER_SUM_SIZE = 16 };

typedef struct {
    const entry_plan *entry;
    unsigned flags;
    slice body;
    slice reject_line;
} payload;

static inline size_t payload_place_size(row_place place)
{
    return varint_size(place.part) + varint_size(place.line) + varint_size(place.item) + 1;
}

static inline void payload_put_place(uint8_t *out, row_place place)
{
    uint8_t *const end =
        put_varint(put_varint(put_varint(out, place.part), place.line), place.item);
    *end = (uint8_t)(end - out + 1);
}

static inline slice payload_without_place(slice bytes)
{
    return slice_of(bytes.ptr, bytes.len - bytes.ptr[bytes.len - 1]);
}

static inline row_place payload_place(slice bytes)
{
    uint64_t part;
    uint64_t line;
    uint64_t item;
    const uint8_t *const start = bytes.ptr + payload_without_place(bytes).len;
    get_varint(get_varint(get_varint(start, &part), &line), &item);
    return (row_place){line, (uint32_t)part, (uint32_t)item};
}

static inline payload payload_open(const job *owner, slice bytes)
{
    uint64_t tag;
    const size_t tag_size = (size_t)(get_varint(bytes.ptr, &tag) - bytes.ptr);
    payload opened = {.entry = &owner->entries[tag >> TAG_ENTRY_SHIFT],
                      .flags = tag & ((1 << TAG_ENTRY_SHIFT) - 1),
                      .body = slice_after(payload_without_place(bytes), tag_size)};
    if (opened.entry->spec->on_duplicate == DUPLICATE_REJECT) {
        const size_t size = get_be32(opened.body.ptr + opened.body.len - sizeof(uint32_t));
        opened.body.len -= size + sizeof(uint32_t);
        opened.reject_line = slice_of(opened.body.ptr + opened.body.len, size);
    }
    return opened;
}

/* For the payload of one cell: its slot, and its value. */
static inline const slot_plan *payload_slot(const payload *self, slice *bytes)
{
    uint64_t slot;
    *bytes = slice_after(self->body, (size_t)(get_varint(self->body.ptr, &slot) - self->body.ptr));
    return &self->entry->slots[slot];
}

static inline row_counts *payload_counts(const payload *self, const job *owner, size_t worker)
{
    return &owner->pending[worker][self->entry->index];
}

/* The count that TAG_COUNTED names, which is not 0. */
static inline uint64_t *tag_count(row_counts *counts, unsigned flags)
{
    if ((flags & TAG_COUNTED) == TAG_COUNTED_LOADED)
        return &counts->loaded;
    return (flags & TAG_COUNTED) == TAG_COUNTED_FILTERED ? &counts->filtered : &counts->deleted;
}

#endif
