#include "storage/store/file_check.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/size.h"
#include "storage/hfile/check.h"

bool stored_file_check_size(const char *path, const stored_file *expected, error *err)
{
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return error_set(err, ERROR_DATA, "%s is missing", path);
    file in = {0};
    uint64_t size = 0;
    const bool ok = file_open(&in, path, O_RDONLY, err) && file_size(&in, &size, err);
    file_close(&in);
    const uint64_t written = expected->summary.bytes;
    if (ok && size != written)
        return error_set(err, ERROR_DATA, "%s is %s: it has %s bytes, but was written with %s",
                         path, size < written ? "truncated" : "damaged", count_text(size).text,
                         count_text(written).text);
    return ok;
}

bool stored_file_check(const char *path, const stored_file *expected, error *err)
{
    tally cells = tally_empty();
    uint64_t blocks;
    return stored_file_check_size(path, expected, err) &&
           hfile_check_cells(path, 0, 1, &cells, err) &&
           hfile_check_frame(path, &cells, expected->family, &expected->summary, &blocks, err);
}
