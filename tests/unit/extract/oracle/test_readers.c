/* Several readers share an Oracle export. These are the tests that give TSan its chance. */
#include "base/memory.h"
#include "tests/unit/extract/transcript.h"
#include "tests/unit/support/unit.h"

enum { ROWS = 6000, READERS = 4 };

static const struct {
    const char *name;
    const char *head;
    const char *before_id;
    const char *after_id;
} exports[] = {
    {"t.sql", "set define off\n", "insert into t (id, at, note) values (",
     ", to_date('05.03.2024', 'DD.MM.YYYY'), 'a' || chr(38));\n"},
    {"t.ctl",
     "load data infile * into table t fields terminated by ',' optionally enclosed by '\"'\n"
     "(id, at date 'DD.MM.YYYY', note \"trim(:note) || chr(38)\", n recnum)\nbegindata\n",
     "", ",05.03.2024,\" a \"\n"},
};

START_TEST(several_readers_give_what_one_does)
{
    buffer text = {0};
    buffer_append_string(&text, exports[_i].head);
    for (int id = 1; id <= ROWS; id++)
        buffer_printf(&text, "%s%d%s", exports[_i].before_id, id, exports[_i].after_id);
    const source_options options = {.from = scratch_file(exports[_i].name, buffer_slice(&text)),
                                    .table = "t"};
    transcript one = {0};
    transcript several = {0};
    transcript_take(&one, &options, KIB, 1);
    ck_assert(strstr(one.text, "[6000|2024-03-05T00:00:00.000000|a&"));
    ck_assert(!strcmp(transcript_take(&several, &options, KIB, READERS), one.text));
    transcript_free(&one);
    transcript_free(&several);
    buffer_free(&text);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, several_readers_give_what_one_does, 0, COUNT_OF(exports));
    return "oracle_readers";
}
