/* "Did you mean": offer each valid name in turn, then read the nearest. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include <stddef.h>

typedef struct {
    const char *typed;
    const char *nearest; /* NULL until a name is offered */
    size_t distance;     /* edits from typed to nearest, ignoring letter case */
} suggestion;

void suggestion_offer(suggestion *self, const char *name);

#endif
