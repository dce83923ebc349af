#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const source_options options = {
        .from = fuzz_file(slice_of(data, size)), .format = "oracle_sql", .max_record = 1 << 16};
    fuzz_read_catalog(&options);
    return 0;
}
