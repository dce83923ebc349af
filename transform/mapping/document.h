/* A YAML file as a tree whose nodes know their lines. Every scalar is text: `01`, `no` and `null`
 * mean what the key that holds them takes. Aliases share their anchor's node, `<<` is merged, and
 * the keys of a map are distinct scalars whose variables are already filled. */
#ifndef TRANSFORM_MAPPING_DOCUMENT_H
#define TRANSFORM_MAPPING_DOCUMENT_H

#include "transform/mapping/variables.h"

enum {
    DOCUMENT_SIZE_MAX = 4 << 20,
    DOCUMENT_DEPTH_MAX = 32,
    DOCUMENT_NODES_MAX = 1000000, /* with aliases expanded; 16 bytes of text count as one more */
};

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } node_kind;

typedef struct node node;
struct node {
    node_kind kind;
    unsigned line;
    char quote;         /* of a scalar: ', ", | for a block, or 0 */
    slice text;         /* of a scalar; a NUL follows it */
    const node *key;    /* of a map's member */
    const node **items; /* a list's items, or a map's members */
    size_t count;
    size_t weight; /* toward DOCUMENT_NODES_MAX */
};

/* A fault is ERROR_USAGE, with "path:line". The tree lives in `memory`. */
const node *document_parse(const char *path, slice text, variables *values, arena *memory,
                           error *err);

/* The member of a map, or NULL. */
const node *node_find(const node *map, const char *key);

/* The key of a map's member. */
static inline const char *node_name(const node *member)
{
    return (const char *)member->key->text.ptr;
}

/* Whether nothing at all was written for it. */
static inline bool node_is_blank(const node *self)
{
    return self->kind == NODE_SCALAR && !self->quote && !self->text.len;
}

#endif
