/* Custom and tar archives. A directory archive has the contents of the latter. */
#include "tests/fuzz/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 5 || (memcmp(data, "PGDMP", 5) != 0 && memcmp(data, "toc.d", 5) != 0))
        return -1;
    fuzz_script("pg_dump", slice_of(data, size));
    return 0;
}
