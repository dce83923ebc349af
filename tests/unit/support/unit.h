/* What every unit test program shares. It defines unit_tests; main is in unit.c. */
#ifndef TESTS_UNIT_SUPPORT_UNIT_H
#define TESTS_UNIT_SUPPORT_UNIT_H

#include <check.h>

#include "base/bytes.h"
#include "base/error.h"

/* Adds the program's tests to the case, and returns the suite's name. */
const char *unit_tests(TCase *tests);

#define assert_ok(call, err) ck_assert_msg((call), "%s: %s", #call, (err)->text)
#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)), "\"%s\" lacks \"%s\"", (text), (part))

/* A path in an empty folder of the running test's own. Both last until the test ends. */
const char *scratch_path(const char *name);
/* Writes a file there, and returns its path. */
const char *scratch_file(const char *name, slice contents);

/* A seeded generator, so that a failing property test fails the same way again. */
typedef struct {
    uint64_t state;
} rng;

uint64_t rng_next(rng *self);
/* From 0 to limit - 1. */
size_t rng_below(rng *self, size_t limit);

#endif
