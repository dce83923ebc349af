/* Works back from the value of an expression to what went into it. */
#ifndef TRANSFORM_DECODE_INVERT_H
#define TRANSFORM_DECODE_INVERT_H

#include "transform/expr/expr.h"

/* An expression as a chain of steps that can be undone, around a core that cannot be opened
 * further. Where the innermost step loses the finer part of a time, the core is a made-up trunc. */
typedef struct {
    const expr *outer;
    size_t steps;
    const expr *core;
} inversion;

inversion inversion_of(const expr *outer, arena *memory);
/* Turns the outer value into the core's. False if nothing could have given that value. */
bool inversion_apply(const inversion *self, value *in_out, arena *memory);

#endif
