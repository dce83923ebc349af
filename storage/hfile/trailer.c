#include "storage/hfile/trailer.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/protobuf.h"
#include "storage/hfile/index.h"
#include "storage/hfile/wire.h"

#define MAGIC "TRABLK\"$"

enum { VERSION_SIZE = 4, MAJOR_VERSION = 3, MINOR_VERSION = 3 };
enum { FIELD_COMPARATOR = 11, FIELD_COMPRESSION = 12, FIELD_ENCRYPTION_KEY = 13 };

/* The message's fields 1 to 10. */
static const size_t number_fields[] = {
    offsetof(trailer, file_info_offset),
    offsetof(trailer, root_offset),
    offsetof(trailer, index_bytes),
    offsetof(trailer, plain_bytes),
    offsetof(trailer, root_count),
    offsetof(trailer, meta_count),
    offsetof(trailer, cells),
    offsetof(trailer, index_levels),
    offsetof(trailer, first_data_offset),
    offsetof(trailer, last_data_offset),
};

static const uint64_t ordinals[] = {
    [COMPRESSION_GZ] = 1,  [COMPRESSION_NONE] = 2, [COMPRESSION_SNAPPY] = 3,
    [COMPRESSION_LZ4] = 4, [COMPRESSION_ZSTD] = 6, [COMPRESSION_ZSTD_JNI] = 6,
};
static const char *const other_codecs[] = {
    [0] = "LZO", [5] = "BZIP2", [7] = "LZMA", [8] = "BROTLI"};

/* Names of the one order that tables have. HBase 2 writes the first, and every version reads it. */
static const char *const comparators[] = {
    "org.apache.hadoop.hbase.KeyValue$KVComparator",
    "org.apache.hadoop.hbase.CellComparator",
    "org.apache.hadoop.hbase.CellComparatorImpl",
    "org.apache.hadoop.hbase.InnerStoreCellComparator",
};

void trailer_set_totals(trailer *self, const block_total totals[BLOCK_TYPE_COUNT])
{
    const block_type data = totals[BLOCK_DATA].count ? BLOCK_DATA : BLOCK_ENCODED_DATA;
    self->first_data_offset = 0;
    self->last_data_offset = totals[data].last_offset;
    self->file_info_offset = totals[BLOCK_FILE_INFO].last_offset;
    self->meta_count = 0;
    self->index_bytes = totals[BLOCK_LEAF_INDEX].plain_bytes +
                        totals[BLOCK_INTERMEDIATE_INDEX].plain_bytes +
                        totals[BLOCK_ROOT_INDEX].plain_bytes;
    /* HBase leaves out the index above the leaves, but counts the root of the empty meta index. */
    self->plain_bytes = TRAILER_SIZE + BLOCK_HEADER_SIZE;
    for (block_type type = 0; type < BLOCK_TYPE_COUNT; type++)
        if (type != BLOCK_INTERMEDIATE_INDEX && type != BLOCK_ROOT_INDEX)
            self->plain_bytes += totals[type].count * BLOCK_HEADER_SIZE + totals[type].plain_bytes;
}

void trailer_append(buffer *out, const trailer *self)
{
    buffer message = {0};
    for (unsigned at = 0; at < COUNT_OF(number_fields); at++) {
        uint64_t number;
        memcpy(&number, (const char *)self + number_fields[at], sizeof number);
        append_protobuf_varint(&message, at + 1, number);
    }
    append_protobuf_bytes(&message, FIELD_COMPARATOR, slice_from_string(comparators[0]));
    append_protobuf_varint(&message, FIELD_COMPRESSION, ordinals[self->compression]);

    const size_t version_at = out->len + TRAILER_SIZE - VERSION_SIZE;
    memset(buffer_reserve(out, TRAILER_SIZE), 0, TRAILER_SIZE);
    buffer_append_string(out, MAGIC);
    append_delimited(out, buffer_slice(&message));
    out->len = version_at;
    append_be32(out, MINOR_VERSION << 24 | MAJOR_VERSION);
    buffer_free(&message);
}

static bool read_compression(uint64_t ordinal, compression_kind *kind, error *err)
{
    for (*kind = 0; *kind < COUNT_OF(ordinals); ++*kind)
        if (ordinals[*kind] == ordinal)
            return true;
    return error_set(err, ERROR_DATA, "it is compressed with %s, which hbload does not read",
                     ordinal < COUNT_OF(other_codecs) ? other_codecs[ordinal] : "an unknown codec");
}

static bool read_comparator(slice name, error *err)
{
    for (size_t at = 0; at < COUNT_OF(comparators); at++)
        if (slice_equal(name, slice_from_string(comparators[at])))
            return true;
    return error_set(err, ERROR_DATA, "it is in the order of \"%s\", which hbload does not read",
                     clip(name).text);
}

static bool read_field(trailer *self, const protobuf_field *field, error *err)
{
    if (field->number >= 1 && field->number <= COUNT_OF(number_fields))
        memcpy((char *)self + number_fields[field->number - 1], &field->value, sizeof field->value);
    if (field->number == FIELD_COMPARATOR)
        return read_comparator(field->bytes, err);
    if (field->number == FIELD_COMPRESSION)
        return read_compression(field->value, &self->compression, err);
    if (field->number == FIELD_ENCRYPTION_KEY)
        return error_set(err, ERROR_DATA, "it is encrypted, which hbload does not read");
    return true;
}

bool trailer_parse(const uint8_t bytes[TRAILER_SIZE], trailer *out, error *err)
{
    slice in = slice_of(bytes, TRAILER_SIZE - VERSION_SIZE);
    const uint32_t version = get_be32(in.ptr + in.len) & 0xffffff;
    if (version == 2)
        return error_set(err, ERROR_DATA, "it has HFile version 2, and hbload reads version 3");
    slice message;
    if (version != MAJOR_VERSION || !take_prefix(&in, MAGIC) || !take_delimited(&in, &message))
        return error_set(err, ERROR_DATA, "it has no trailer, so it is cut short or is no HFile");
    *out = (trailer){.compression = COMPRESSION_NONE};
    for (protobuf_field field; message.len;) {
        if (!take_protobuf_field(&message, &field))
            return error_set(err, ERROR_DATA, "its trailer is damaged");
        if (!read_field(out, &field, err))
            return false;
    }
    if (out->cells && (out->index_levels < 1 || out->index_levels > INDEX_LEVELS_MAX))
        return error_set(err, ERROR_DATA, "its trailer gives an index of %" PRIu64 " levels",
                         out->index_levels);
    return true;
}
