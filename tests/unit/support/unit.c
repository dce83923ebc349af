#include "tests/unit/support/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"

enum { TIMEOUT_SECONDS = 300 };

static arena scratch_names;
static char *scratch_root;
static char *scratch_folder;

const char *scratch_path(const char *name)
{
    if (!scratch_folder) {
        scratch_folder = arena_format(&scratch_names, "%s/XXXXXX", scratch_root);
        ck_assert_ptr_nonnull(mkdtemp(scratch_folder));
    }
    return arena_format(&scratch_names, "%s/%s", scratch_folder, name);
}

const char *scratch_file(const char *name, slice contents)
{
    const char *const path = scratch_path(name);
    file output = {0};
    error err;
    assert_ok(file_open(&output, path, O_WRONLY | O_CREAT | O_TRUNC, &err), &err);
    assert_ok(file_write(&output, contents, &err), &err);
    file_close(&output);
    return path;
}

static void forget_scratch_folder(void)
{
    scratch_folder = NULL;
    arena_free(&scratch_names);
}

/* SplitMix64. */
uint64_t rng_next(rng *self)
{
    uint64_t mixed = self->state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

size_t rng_below(rng *self, size_t limit)
{
    return rng_next(self) % limit;
}

int main(void)
{
    const char *const tmp = getenv("TMPDIR");
    scratch_root = string_format("%s/hbload-unit-XXXXXX", tmp ? tmp : "/tmp");
    if (!mkdtemp(scratch_root)) {
        perror(scratch_root);
        return EXIT_FAILURE;
    }
    TCase *const tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, NULL, forget_scratch_folder);
    Suite *const suite = suite_create(unit_tests(tests));
    suite_add_tcase(suite, tests);
    SRunner *const runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    error err;
    file_remove(scratch_root, &err);
    free(scratch_root);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
