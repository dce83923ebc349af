/* The input is a control file. It is its own data too, so that no INFILE leads to another file. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *const path = fuzz_file(slice_of(data, size));
    /* Names of LOB files would be looked for among this process's open files. */
    for (size_t at = 0; at + 7 <= size; at++)
        if (!strncasecmp((const char *)data + at, "lobfile", 7))
            return 0;
    const source_options options = {
        .from = path, .data = path, .format = "sqlldr", .max_record = 1 << 12};
    fuzz_read_catalog(&options);
    return 0;
}
