/* Whatever our own encoders make of any bytes, libzstd must turn back into them. Each line of the
 * input is a cell's row, qualifier and value, parted by commas; lines repeat up to a block's size.
 */
#include <stdlib.h>
#include <zstd.h>

#include "base/memory.h"
#include "storage/hfile/zstd/columns.h"
#include "storage/hfile/zstd/periodic.h"
#include "storage/key_value.h"
#include "tests/fuzz/fuzz.h"

static slice take_until(slice *text, uint8_t end)
{
    const uint8_t *const found = text->len ? memchr(text->ptr, end, text->len) : NULL;
    const slice taken = slice_of(text->ptr, found ? (size_t)(found - text->ptr) : text->len);
    *text = slice_after(*text, taken.len + (found != NULL));
    return taken;
}

static void check_frame(bool written, buffer *frame, slice plain)
{
    static uint8_t back[FRAME_SIZE_MAX];
    if (written && (ZSTD_decompress(back, sizeof back, frame->ptr, frame->len) != plain.len ||
                    memcmp(back, plain.ptr, plain.len) != 0))
        abort();
    buffer_free(frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    buffer cells = {0};
    slice rest = {0};
    for (int64_t round = 0; rest.len || cells.len < FRAME_SIZE_MIN; round += !rest.len) {
        rest = rest.len ? rest : slice_of(data, size);
        slice line = take_until(&rest, '\n');
        cell next = {.row = take_until(&line, ','), .timestamp = round, .type = CELL_PUT};
        next.qualifier = take_until(&line, ',');
        next.value = line;
        cell_append(&cells, &next);
    }
    const size_t kept = size_min(cells.len, FRAME_SIZE_MAX);
    uint8_t *const bytes = memory_resize(cells.ptr, kept, 1);
    const slice plain = slice_of(bytes, kept);
    frame_scratch scratch = {0};
    buffer frame = {0};
    check_frame(columns_compress(plain, &scratch, &frame), &frame, plain);
    check_frame(periodic_compress(plain, 8 + size % 1000, &scratch, &frame), &frame, plain);
    frame_scratch_free(&scratch);
    free(bytes);
    return 0;
}
