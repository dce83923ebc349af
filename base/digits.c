#include "base/digits.h"

const uint64_t powers_of_ten[DIGITS_MAX] = {
    UINT64_C(1),
    UINT64_C(10),
    UINT64_C(100),
    UINT64_C(1000),
    UINT64_C(10000),
    UINT64_C(100000),
    UINT64_C(1000000),
    UINT64_C(10000000),
    UINT64_C(100000000),
    UINT64_C(1000000000),
    UINT64_C(10000000000),
    UINT64_C(100000000000),
    UINT64_C(1000000000000),
    UINT64_C(10000000000000),
    UINT64_C(100000000000000),
    UINT64_C(1000000000000000),
    UINT64_C(10000000000000000),
    UINT64_C(100000000000000000),
    UINT64_C(1000000000000000000),
    UINT64_C(10000000000000000000),
};

const char digit_pairs[201] = "0001020304050607080910111213141516171819"
                              "2021222324252627282930313233343536373839"
                              "4041424344454647484950515253545556575859"
                              "6061626364656667686970717273747576777879"
                              "8081828384858687888990919293949596979899";

bool parse_long_digits(const uint8_t *text, size_t len, uint64_t *number)
{
    *number = 0;
    if (!len || len > DIGITS_SAFE)
        return false;
    for (size_t at = 0, step = (len - 1) % 8 + 1; at < len; at += step, step = 8) {
        uint64_t part;
        if (!parse_short_digits(text + at, step, &part))
            return false;
        *number = *number * powers_of_ten[8] + part;
    }
    return true;
}
