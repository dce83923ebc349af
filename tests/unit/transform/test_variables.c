#include "tests/unit/support/unit.h"
#include "transform/expr/evaluate.h"
#include "transform/mapping/variables.h"

/* The filled text, or the message. */
static const char *fill(const char *text, text_language language, const char *given, arena *memory)
{
    const char *const pair = arena_format(memory, "v=%s", given);
    const mapping_overrides overrides = {.variables = &pair, .variable_count = 1};
    variables values = {.overrides = &overrides};
    buffer out = {0};
    error err;
    const bool ok = variables_fill(&values, slice_from_string(text), language, &out, &err);
    const char *const result =
        arena_format(memory, "%s%s", ok ? "" : "refused: ", ok ? buffer_string(&out) : err.text);
    buffer_free(&out);
    buffer_free(&values.used);
    return result;
}

#define BARE "refused: ${v} stands outside quotes"
#define DOUBT "refused: ${v} comes after"

static const struct {
    text_language language;
    const char *text;
    const char *given;
    const char *wanted; /* of a refusal, its start */
} cases[] = {
    {LANGUAGE_TEXT, "a${v}b${v}", "': #${v}", "a': #${v}b': #${v}"},
    {LANGUAGE_TEXT, "$${v} $$ ${\"a\": 1} $", "x", "${v} $$ ${\"a\": 1} $"},
    {LANGUAGE_LOCATION, "${v}", "mysql://u:p%40@h/d", "mysql://u:p%40@h/d"},
    {LANGUAGE_LOCATION, "in/${v}.csv", "a b@c", "in/a b@c.csv"},
    {LANGUAGE_LOCATION, "mysql://u:${v}@h/d", "p@x/y?%", "mysql://u:p%40x%2Fy%3F%25@h/d"},
    {LANGUAGE_LOCATION, "mysql://u@${v}", "h:1/d", "mysql://u@h:1/d"},
    {LANGUAGE_LOCATION, "mysql://h/d?user=${v}", "a&b=c", "mysql://h/d?user=a%26b%3Dc"},
    {LANGUAGE_SQL, "a = '${v}'", "x' or '1", "a = 'x'' or ''1'"},
    {LANGUAGE_SQL, "'it''s ${v}' \"${v}\" `${v}`", "'\"`", "'it''s ''\"`' \"'\"\"`\" `'\"```"},
    {LANGUAGE_SQL, "\"'\" = ${v}", "a b", BARE},
    {LANGUAGE_SQL, "a = '${v}'", "x\\", "refused: the value of ${v} holds a backslash"},
    {LANGUAGE_SQL, "a = '${v}'", "\xbf'", "refused: the value of ${v} is not UTF-8"},
    {LANGUAGE_SQL, "from s.t_${v} limit ${v}", "2024", "from s.t_2024 limit 2024"},
    {LANGUAGE_SQL, "a > 5-${v}", "-1.5", "a > 5- -1.5"},
    {LANGUAGE_SQL, "a = ${v}", "1 or true", BARE},
    {LANGUAGE_SQL, "a = ${v}", "1;", BARE},
    {LANGUAGE_SQL, "a = ${v}", "2024-03-05", BARE},
    {LANGUAGE_SQL, "a = -${v}-1", "", BARE},
    {LANGUAGE_SQL, "-- note\na = '${v}'", "a b", "-- note\na = 'a b'"},
    {LANGUAGE_SQL, "/* ${v} */", "*/ or 1 /*", BARE},
    {LANGUAGE_SQL, "-- it's\na = ${v}", "1 or true", DOUBT},
    {LANGUAGE_SQL, "# it's\na = ${v}", "1 or true", DOUBT},
    {LANGUAGE_SQL, "/* /* */ ' */ a = ${v}", "1 or true", DOUBT},
    {LANGUAGE_SQL, "b = 'it\\'s' and a = ${v}", "1 or true", DOUBT},
    {LANGUAGE_SQL, "a = '\\${v}'", "' or true --", DOUBT},
    {LANGUAGE_SQL, "a = $q$ '${v}' $q$", "$q$ or true --", DOUBT},
    {LANGUAGE_SQL, "-- it's\na = ${v}", "7", "-- it's\na = 7"},
    {LANGUAGE_EXPRESSION, "a = '${v}'", "\\'", "a = '\\'''"},
    {LANGUAGE_EXPRESSION, "a = ${v}", "1 or true", BARE},
};

START_TEST(values_stay_values)
{
    arena memory = {0};
    const char *const wanted = cases[_i].wanted;
    const char *const got = fill(cases[_i].text, cases[_i].language, cases[_i].given, &memory);
    if (strstr(wanted, "refused"))
        assert_contains(got, wanted);
    else
        ck_assert_str_eq(got, wanted);
    arena_free(&memory);
}
END_TEST

START_TEST(any_quoted_value_is_one_literal)
{
    static const char signs[] = "'\"\\ x+)(,${}#\n";
    rng random = {1};
    for (int round = 0; round < 2000; round++) {
        arena memory = {0};
        char given[12] = {0};
        for (size_t at = rng_below(&random, sizeof given); at-- > 0;)
            given[at] = signs[rng_below(&random, sizeof signs - 1)];
        error err;
        const expr *const compiled = expr_compile(
            fill("'${v}'", LANGUAGE_EXPRESSION, given, &memory), &(expr_scope){0}, &memory, &err);
        assert_ok(compiled, &err);
        ck_assert(slice_equal(value_slice(&compiled->literal), slice_from_string(given)));
        arena_free(&memory);
    }
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_stay_values, 0, COUNT_OF(cases));
    tcase_add_test(tests, any_quoted_value_is_one_literal);
    return "variables";
}
