#include "storage/cell.h"

const char *const compression_names[] = {"gz", "zstd", "zstd_jni", "lz4", "snappy", "none", NULL};
const char *const encoding_names[] = {"none", "fast_diff", "row_index_v1", NULL};
const char *const bloom_names[] = {"row", "rowcol", "none", NULL};

/* Past level 19, zstd takes a larger window than Java's decoders allow. */
const level_range compression_levels[COMPRESSION_NONE + 1] = {
    [COMPRESSION_GZ] = {1, 12},
    [COMPRESSION_ZSTD] = {-100, 19},
    [COMPRESSION_ZSTD_JNI] = {-100, 19},
    [COMPRESSION_LZ4] = {1, 12},
};

const char *cell_type_name(cell_type type)
{
    switch (type) {
    case CELL_PUT:
        return "Put";
    case CELL_DELETE:
        return "Delete";
    case CELL_DELETE_FAMILY_VERSION:
        return "DeleteFamilyVersion";
    case CELL_DELETE_COLUMN:
        return "DeleteColumn";
    case CELL_DELETE_FAMILY:
        return "DeleteFamily";
    case CELL_MAXIMUM:
        return "Maximum";
    }
    return "Unknown";
}
