#include "base/byte_range.h"

#include <stdlib.h>

byte_range range_of_single(slice bytes, arena *memory)
{
    const char *const copy = arena_string(memory, bytes);
    return (byte_range){slice_of(copy, bytes.len), slice_of(copy, bytes.len + 1)};
}

byte_range range_of_prefix(slice prefix, arena *memory)
{
    uint8_t *const stop = arena_bytes(memory, prefix.len);
    put_slice(stop, prefix);
    size_t length = prefix.len;
    while (length && stop[length - 1] == 0xff)
        length--;
    if (length)
        stop[length - 1]++;
    return (byte_range){arena_copy(memory, prefix), slice_of(stop, length)};
}

static bool stops_sooner(slice a, slice b)
{
    return a.len && before_stop(a, b);
}

bool range_intersect(byte_range a, byte_range b, byte_range *out)
{
    out->start = slice_compare(a.start, b.start) > 0 ? a.start : b.start;
    out->stop = stops_sooner(a.stop, b.stop) ? a.stop : b.stop;
    return before_stop(out->start, out->stop);
}

range_set range_set_of(byte_range range, arena *memory)
{
    range_set self = {0};
    range_set_add(&self, range, memory);
    return self;
}

void range_set_add(range_set *self, byte_range range, arena *memory)
{
    if (!before_stop(range.start, range.stop))
        return;
    self->ranges = arena_array_grow(memory, self->ranges, self->count, sizeof range);
    self->ranges[self->count++] = range;
}

void range_set_add_all(range_set *self, range_set more, arena *memory)
{
    for (size_t at = 0; at < more.count; at++)
        range_set_add(self, more.ranges[at], memory);
}

static int by_start(const void *a, const void *b)
{
    return slice_compare(((const byte_range *)a)->start, ((const byte_range *)b)->start);
}

void range_set_tidy(range_set *self)
{
    if (self->count < 2)
        return;
    qsort(self->ranges, self->count, sizeof *self->ranges, by_start);
    byte_range *last = self->ranges;
    for (const byte_range *next = last + 1; next < self->ranges + self->count; next++) {
        if (stops_sooner(last->stop, next->start) && next->start.len)
            *++last = *next;
        else if (stops_sooner(last->stop, next->stop))
            last->stop = next->stop;
    }
    self->count = (size_t)(last - self->ranges) + 1;
}

range_set range_set_intersect(range_set a, range_set b, arena *memory)
{
    range_set both = {0};
    for (size_t in_a = 0, in_b = 0; in_a < a.count && in_b < b.count;) {
        byte_range shared;
        if (range_intersect(a.ranges[in_a], b.ranges[in_b], &shared))
            range_set_add(&both, shared, memory);
        if (stops_sooner(a.ranges[in_a].stop, b.ranges[in_b].stop))
            in_a++;
        else
            in_b++;
    }
    return both;
}

range_set range_set_invert(range_set self, arena *memory)
{
    range_set rest = {0};
    slice start = {0};
    for (size_t at = 0; at < self.count; at++) {
        if (self.ranges[at].start.len)
            range_set_add(&rest, (byte_range){start, self.ranges[at].start}, memory);
        start = self.ranges[at].stop;
    }
    if (!self.count || start.len)
        range_set_add(&rest, (byte_range){.start = start}, memory);
    return rest;
}

bool range_set_holds(range_set self, slice bytes)
{
    size_t low = 0;
    for (size_t high = self.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (before_stop(bytes, self.ranges[middle].stop))
            high = middle;
        else
            low = middle + 1;
    }
    return low < self.count && slice_compare(self.ranges[low].start, bytes) <= 0;
}
