/* The scripts of mysqldump and phpMyAdmin, and each file of mydumper's. */
#include "tests/fuzz/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_script("mysqldump", slice_of(data, size));
    return 0;
}
