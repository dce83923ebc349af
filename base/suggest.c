#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum { COMPARED_LENGTH = 64 };

static size_t edit_distance(const char *a, const char *b)
{
    const size_t a_length = strnlen(a, COMPARED_LENGTH);
    const size_t b_length = strnlen(b, COMPARED_LENGTH);
    size_t costs[COMPARED_LENGTH + 1] = {0};
    for (size_t j = 0; j <= b_length; j++)
        costs[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < b_length; j++) {
            const size_t replaced =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = costs[j + 1];
            costs[j + 1] = size_min(replaced, size_min(costs[j], costs[j + 1]) + 1);
        }
    }
    return costs[b_length];
}

void suggestion_offer(suggestion *self, const char *name)
{
    const size_t distance = edit_distance(self->typed, name);
    if (!self->nearest || distance < self->distance) {
        self->nearest = name;
        self->distance = distance;
    }
}
