/* Plain dumps, with COPY and with INSERT. */
#include "tests/fuzz/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_script("pg_dump", slice_of(data, size));
    return 0;
}
