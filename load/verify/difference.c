#include "load/verify/difference.h"

#include "base/memory.h"

#define VALUE_KEPT (64 * KIB)

static size_t kept_size(const cell *from)
{
    if (!from)
        return 0;
    return from->row.len + from->family.len + from->qualifier.len +
           size_min(from->value.len, VALUE_KEPT);
}

/* The buffer already has the room, so nothing in it moves. */
static cell keep_cell(buffer *bytes, const cell *from)
{
    if (!from)
        return (cell){0};
    cell kept = *from;
    kept.value.len = size_min(kept.value.len, VALUE_KEPT);
    slice *const parts[] = {&kept.row, &kept.family, &kept.qualifier, &kept.value};
    for (size_t at = 0; at < COUNT_OF(parts); at++) {
        buffer_append(bytes, *parts[at]);
        parts[at]->ptr = bytes->ptr + bytes->len - parts[at]->len;
    }
    return kept;
}

static void keep_difference(differences *self, const cell *expected, const cell *found,
                            bool is_whole_row)
{
    const cell *const where = expected ? expected : found;
    size_t at = self->kept;
    while (at > 0 && cell_compare(where, difference_cell(&self->first[at - 1])) < 0)
        at--;
    if (at == DIFFERENCES_KEPT)
        return;
    if (self->kept == DIFFERENCES_KEPT)
        buffer_free(&self->first[--self->kept].bytes);
    memmove(&self->first[at + 1], &self->first[at], (self->kept++ - at) * sizeof *self->first);
    difference *const kept = &self->first[at];
    *kept = (difference){.is_whole_row = is_whole_row};
    buffer_reserve(&kept->bytes, kept_size(expected) + kept_size(found));
    kept->expected = keep_cell(&kept->bytes, expected);
    kept->found = keep_cell(&kept->bytes, found);
}

static void count_row(differences *self, bool expected, bool found)
{
    if (expected && found)
        self->different++;
    else if (expected)
        self->missing++;
    else
        self->extra++;
}

/* Leaves one difference to stand for all the cells of that row. */
static void fold_row(differences *self, slice row)
{
    bool is_first = true;
    size_t count = 0;
    for (difference *at = self->first; at < self->first + self->kept; at++) {
        const bool belongs = !at->is_whole_row && slice_equal(difference_cell(at)->row, row) &&
                             !(at->expected.type && at->found.type);
        at->is_whole_row |= belongs;
        if (belongs && !is_first)
            buffer_free(&at->bytes);
        else
            self->first[count++] = *at;
        is_first &= !belongs;
    }
    self->kept = count;
}

static void end_row(comparison *self)
{
    if (self->row_expected != self->row_found)
        fold_row(&self->found, buffer_slice(&self->row));
    if (self->row_differs)
        count_row(&self->found, self->row_expected, self->row_found);
    self->row_expected = self->row_found = self->row_differs = false;
}

void comparison_add(comparison *self, const cell *expected, const cell *found, bool own_row)
{
    if (!expected && !found)
        return;
    const bool differs = !expected || !found || expected->timestamp != found->timestamp ||
                         !slice_equal(expected->value, found->value);
    if (own_row) {
        if (differs) {
            keep_difference(&self->found, expected, found, !expected || !found);
            count_row(&self->found, expected != NULL, found != NULL);
        }
        return;
    }
    const slice row = expected ? expected->row : found->row;
    if (!slice_equal(row, buffer_slice(&self->row))) {
        end_row(self);
        buffer_assign(&self->row, row);
    }
    if (differs)
        keep_difference(&self->found, expected, found, false);
    self->row_expected |= expected != NULL;
    self->row_found |= found != NULL;
    self->row_differs |= differs;
}

void comparison_finish(comparison *self, differences *total)
{
    end_row(self);
    total->missing += self->found.missing;
    total->extra += self->found.extra;
    total->different += self->found.different;
    for (size_t at = 0; at < self->found.kept; at++) {
        const difference *const kept = &self->found.first[at];
        if (!kept->expected.type)
            keep_difference(total, NULL, &kept->found, kept->is_whole_row);
        else
            keep_difference(total, &kept->expected, kept->found.type ? &kept->found : NULL,
                            kept->is_whole_row);
    }
    differences_free(&self->found);
    buffer_free(&self->row);
}

void differences_free(differences *self)
{
    for (size_t at = 0; at < self->kept; at++)
        buffer_free(&self->first[at].bytes);
    *self = (differences){0};
}
