/* Sets of byte strings, such as row keys or qualifiers, as ranges in HBase's order. A range runs
 * from its start up to, but without, its stop; an empty stop is no bound. */
#ifndef BASE_BYTE_RANGE_H
#define BASE_BYTE_RANGE_H

#include "base/bytes.h"

static inline bool before_stop(slice bytes, slice stop)
{
    return !stop.len || slice_compare(bytes, stop) < 0;
}

/* Whether nothing but `start` lies in the range. */
static inline bool range_is_single(slice start, slice stop)
{
    return stop.len == start.len + 1 && !stop.ptr[start.len] && slice_starts_with(stop, start);
}

#endif
