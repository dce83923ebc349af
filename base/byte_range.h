/* Sets of byte strings, such as row keys or qualifiers, as ranges in HBase's order. A range runs
 * from its start up to, but without, its stop; an empty stop is no bound. */
#ifndef BASE_BYTE_RANGE_H
#define BASE_BYTE_RANGE_H

#include "base/arena.h"

typedef struct {
    slice start;
    slice stop;
} byte_range;

/* A zeroed set is empty. It borrows the bytes of its ranges. */
typedef struct {
    byte_range *ranges;
    size_t count;
} range_set;

static inline bool before_stop(slice bytes, slice stop)
{
    if (bytes.len >= 8 && stop.len >= 8 && get_be64(bytes.ptr) != get_be64(stop.ptr))
        return get_be64(bytes.ptr) < get_be64(stop.ptr); /* scans ask this of every cell */
    return !stop.len || slice_compare(bytes, stop) < 0;
}

/* Whether nothing but `start` lies in the range. */
static inline bool range_is_single(slice start, slice stop)
{
    return stop.len == start.len + 1 && !stop.ptr[start.len] && slice_starts_with(stop, start);
}

/* Just these bytes; and all that start with them. Both copy. */
byte_range range_of_single(slice bytes, arena *memory);
byte_range range_of_prefix(slice prefix, arena *memory);

/* False if the two have nothing in common. */
bool range_intersect(byte_range a, byte_range b, byte_range *out);

range_set range_set_of(byte_range range, arena *memory);
/* Ignores a range that holds nothing. Call range_set_tidy after the last. */
void range_set_add(range_set *self, byte_range range, arena *memory);
void range_set_add_all(range_set *self, range_set more, arena *memory);
/* Sorts the ranges, and joins those that touch. The functions below need that. */
void range_set_tidy(range_set *self);

range_set range_set_intersect(range_set a, range_set b, arena *memory);
range_set range_set_invert(range_set self, arena *memory);
bool range_set_holds(range_set self, slice bytes);

static inline bool range_set_is_all(range_set self)
{
    return self.count == 1 && !self.ranges->start.len && !self.ranges->stop.len;
}

#endif
