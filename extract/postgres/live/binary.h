/* The fields of a binary COPY, as values. */
#ifndef EXTRACT_POSTGRES_LIVE_BINARY_H
#define EXTRACT_POSTGRES_LIVE_BINARY_H

#include "base/arena.h"
#include "base/value/value.h"

typedef enum {
    WIRE_TEXT,
    WIRE_BYTES,
    WIRE_BOOL,
    WIRE_INT16,
    WIRE_INT32,
    WIRE_INT64,
    WIRE_UINT32,
    WIRE_FLOAT32,
    WIRE_FLOAT64,
    WIRE_NUMERIC,
    WIRE_DATE,
    WIRE_TIMESTAMP,
    WIRE_TIMESTAMPTZ,
    WIRE_UUID,
    WIRE_JSONB,
} wire_form;

/* Reads `count` fields into out[0], out[stride] and so on; they borrow only from `memory`. What no
 * value can hold, such as an infinite date, arrives as the server's text. False if malformed. */
bool postgres_decode_fields(slice fields, const wire_form *forms, size_t count, arena *memory,
                            value *out, size_t stride);

#endif
