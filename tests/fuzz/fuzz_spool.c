/* The first byte chooses the settings. */
#include "base/memory.h"
#include "tests/fuzz/fuzz.h"

static const char *const nulls[] = {"(null)"};

static const source_options settings[] = {
    {.format = "sqlplus"},
    {.format = "sqlplus", .table = "2", .nulls = nulls, .null_count = 1},
    {.format = "sqlplus", .header = SETTING_NO, .max_record = 100},
    {0},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    source_options options = settings[data[0] % COUNT_OF(settings)];
    options.from = fuzz_file(slice_of(data + 1, size - 1));
    fuzz_read_catalog(&options);
    return 0;
}
