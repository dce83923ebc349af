#include "base/utf8.h"

#include "base/wide_vectors.h"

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

/* An automaton without branches, since mixed text defeats prediction. A state is a shift: each byte
 * has a word that holds, at that shift, the state that follows. State 0 is the error, and stays. */
enum {
    WHOLE = 6,
    ONE_LEFT = 12,
    TWO_LEFT = 18,
    THREE_LEFT = 24,
    AFTER_E0 = 30, /* these four allow only some second bytes */
    AFTER_ED = 36,
    AFTER_F0 = 42,
    AFTER_F4 = 48,
    STATE_MASK = 63,
};

#define MOVE(byte, low, high, from, to)                                                            \
    ((byte) >= (low) && (byte) <= (high) ? (uint64_t)(to) << (from) : 0)
#define MOVES(byte)                                                                                \
    (MOVE(byte, 0x00, 0x7f, WHOLE, WHOLE) | MOVE(byte, 0xc2, 0xdf, WHOLE, ONE_LEFT) |              \
     MOVE(byte, 0xe0, 0xe0, WHOLE, AFTER_E0) | MOVE(byte, 0xe1, 0xec, WHOLE, TWO_LEFT) |           \
     MOVE(byte, 0xed, 0xed, WHOLE, AFTER_ED) | MOVE(byte, 0xee, 0xef, WHOLE, TWO_LEFT) |           \
     MOVE(byte, 0xf0, 0xf0, WHOLE, AFTER_F0) | MOVE(byte, 0xf1, 0xf3, WHOLE, THREE_LEFT) |         \
     MOVE(byte, 0xf4, 0xf4, WHOLE, AFTER_F4) | MOVE(byte, 0x80, 0xbf, ONE_LEFT, WHOLE) |           \
     MOVE(byte, 0x80, 0xbf, TWO_LEFT, ONE_LEFT) | MOVE(byte, 0x80, 0xbf, THREE_LEFT, TWO_LEFT) |   \
     MOVE(byte, 0xa0, 0xbf, AFTER_E0, ONE_LEFT) | MOVE(byte, 0x80, 0x9f, AFTER_ED, ONE_LEFT) |     \
     MOVE(byte, 0x90, 0xbf, AFTER_F0, TWO_LEFT) | MOVE(byte, 0x80, 0x8f, AFTER_F4, TWO_LEFT))
#define MOVES_4(byte) MOVES(byte), MOVES((byte) + 1), MOVES((byte) + 2), MOVES((byte) + 3)
#define MOVES_16(byte) MOVES_4(byte), MOVES_4((byte) + 4), MOVES_4((byte) + 8), MOVES_4((byte) + 12)
#define MOVES_64(byte)                                                                             \
    MOVES_16(byte), MOVES_16((byte) + 16), MOVES_16((byte) + 32), MOVES_16((byte) + 48)

WITH_WIDE_VECTORS bool utf8_is_valid(slice text)
{
    static const uint64_t moves[256] = {MOVES_64(0), MOVES_64(64), MOVES_64(128), MOVES_64(192)};
    uint64_t state = WHOLE;
#pragma GCC unroll 4
    for (size_t at = 0; at < text.len; at++)
        state = moves[text.ptr[at]] >> (state & STATE_MASK);
    return (state & STATE_MASK) == WHOLE;
}
