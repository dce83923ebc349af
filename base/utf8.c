#include "base/utf8.h"

size_t utf8_decode(slice text, uint32_t *code)
{
    static const uint32_t smallest[UTF8_MAX + 1] = {0, 0, 0x80, 0x800, 0x10000};
    if (!text.len)
        return 0;
    const uint8_t lead = text.ptr[0];
    if (lead < 0x80) {
        *code = lead;
        return 1;
    }
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || length > text.len)
        return 0;
    uint32_t result = lead & (0x7fU >> length);
    for (size_t at = 1; at < length; at++) {
        if ((text.ptr[at] & 0xc0) != 0x80)
            return 0;
        result = result << 6 | (text.ptr[at] & 0x3fU);
    }
    if (result < smallest[length] || result > 0x10ffff || (result >= 0xd800 && result < 0xe000))
        return 0;
    *code = result;
    return length;
}

uint8_t *utf8_put(uint8_t *out, uint32_t code)
{
    if (code < 0x80) {
        *out = (uint8_t)code;
        return out + 1;
    }
    const unsigned length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (unsigned at = length - 1; at > 0; at--, code >>= 6)
        out[at] = (uint8_t)(0x80 | (code & 0x3f));
    out[0] = (uint8_t)(0xff00U >> length | code);
    return out + length;
}

bool utf8_is_valid(slice text)
{
    while (text.len) {
        uint32_t code;
        const bool eight_ascii = text.len >= 8 && !(get_le64(text.ptr) & 0x8080808080808080U);
        const size_t length = eight_ascii ? 8 : utf8_decode(text, &code);
        if (!length)
            return false;
        text = slice_after(text, length);
    }
    return true;
}
