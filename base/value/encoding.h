/* A converted value as the bytes of a key or a cell: what HBase's Bytes.toBytes gives. */
#ifndef BASE_VALUE_ENCODING_H
#define BASE_VALUE_ENCODING_H

#include "base/arena.h"
#include "base/value/value.h"

/* The value is not NULL, and has the form of `type`. */
void value_encode(buffer *out, const value *self, value_type type);
/* False unless `bytes` are exactly one value. The result may borrow from `bytes` or `memory`. */
bool value_decode(slice bytes, value_type type, arena *memory, value *out);

#endif
