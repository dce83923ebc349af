/* The Huffman coding of a zstd block's literals (RFC 8878, sections 3.1.1.3.1 and 4.2). */
#ifndef STORAGE_HFILE_ZSTD_HUFFMAN_H
#define STORAGE_HFILE_ZSTD_HUFFMAN_H

#include "base/buffer.h"

/* Appends a whole literals section that is clearly smaller than the literals; or is false. */
bool huffman_append_section(slice literals, buffer *out);

#endif
