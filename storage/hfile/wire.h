/* The integers and lengths of an HFile's indexes, file info and trailer. */
#ifndef STORAGE_HFILE_WIRE_H
#define STORAGE_HFILE_WIRE_H

#include "base/buffer.h"

void append_be32(buffer *out, uint32_t number);
void append_be64(buffer *out, uint64_t number);
/* Hadoop's vlong, which is not a protobuf varint from 128 up, and then the bytes. */
void append_sized(buffer *out, slice bytes);
/* A varint length, and then the bytes: how protobuf frames a message. */
void append_delimited(buffer *out, slice bytes);

/* Each take_ function consumes the front of untrusted bytes, and is false if they do not fit. */

bool take_be32(slice *in, uint32_t *number);
bool take_be64(slice *in, uint64_t *number);
bool take_prefix(slice *in, const char *prefix);
/* Refuses a negative one. */
bool take_vlong(slice *in, uint64_t *number);
bool take_sized(slice *in, slice *bytes);
bool take_delimited(slice *in, slice *bytes);

#endif
