#include "base/time/pattern_steps.h"

#include "base/ascii.h"
#include "base/escape.h"

enum { PATTERN_MAX = 256 };

typedef struct {
    const char *name;
    pattern_step step;
} element;

static const element directives[] = {
    {"Y", {STEP_YEAR, 4, 0}},         {"y", {STEP_YEAR_ROUNDED, 2, 0}},
    {"m", {STEP_MONTH, 2, 0}},        {"b", {STEP_MONTH_NAME, 3, 0}},
    {"h", {STEP_MONTH_NAME, 3, 0}},   {"B", {STEP_MONTH_NAME, 0, 0}},
    {"d", {STEP_DAY, 2, 0}},          {"e", {STEP_DAY, 2, ' '}},
    {"j", {STEP_DAY_OF_YEAR, 3, 0}},  {"a", {STEP_WEEKDAY_NAME, 3, 0}},
    {"A", {STEP_WEEKDAY_NAME, 0, 0}}, {"H", {STEP_HOUR, 2, 0}},
    {"k", {STEP_HOUR, 2, ' '}},       {"I", {STEP_HOUR12, 2, 0}},
    {"l", {STEP_HOUR12, 2, ' '}},     {"M", {STEP_MINUTE, 2, 0}},
    {"S", {STEP_SECOND, 2, 0}},       {"f", {STEP_FRACTION, 6, 0}},
    {"3f", {STEP_FRACTION, 3, 0}},    {"p", {STEP_DAY_HALF, 2, 0}},
    {"P", {STEP_DAY_HALF, 2, 0}},     {"z", {STEP_OFFSET, 5, 0}},
    {":z", {STEP_OFFSET, 6, 0}},      {"Z", {STEP_ZONE, 0, 0}},
    {"%", {STEP_LITERAL, 1, '%'}},    {"n", {STEP_LITERAL, 1, '\n'}},
    {"t", {STEP_LITERAL, 1, '\t'}},
};

static const struct {
    char letter;
    const char *meaning;
} shorthands[] = {
    {'F', "%Y-%m-%d"}, {'T', "%H:%M:%S"}, {'R', "%H:%M"}, {'D', "%m/%d/%y"}, {'r', "%I:%M:%S %p"},
};

/* A name comes before any that is its prefix. */
static const element mask_elements[] = {
    {"SYYYY", {STEP_SIGNED_YEAR, 4, 0}},
    {"YYYY", {STEP_YEAR, 4, 0}},
    {"YY", {STEP_YEAR_IN_CENTURY, 2, 0}},
    {"RRRR", {STEP_YEAR_ROUNDED, 4, 0}},
    {"RR", {STEP_YEAR_ROUNDED, 2, 0}},
    {"MONTH", {STEP_MONTH_NAME, 0, 0}},
    {"MON", {STEP_MONTH_NAME, 3, 0}},
    {"MM", {STEP_MONTH, 2, 0}},
    {"MI", {STEP_MINUTE, 2, 0}},
    {"DDD", {STEP_DAY_OF_YEAR, 3, 0}},
    {"DD", {STEP_DAY, 2, 0}},
    {"DAY", {STEP_WEEKDAY_NAME, 0, 0}},
    {"DY", {STEP_WEEKDAY_NAME, 3, 0}},
    {"HH24", {STEP_HOUR, 2, 0}},
    {"HH12", {STEP_HOUR12, 2, 0}},
    {"HH", {STEP_HOUR12, 2, 0}},
    {"SSSSS", {STEP_SECOND_OF_DAY, 5, 0}},
    {"SS", {STEP_SECOND, 2, 0}},
    {"X", {STEP_RADIX, 1, '.'}},
    {"FF", {STEP_FRACTION, 6, 0}},
    {"AM", {STEP_DAY_HALF, 2, 0}},
    {"PM", {STEP_DAY_HALF, 2, 0}},
    {"A.M.", {STEP_DAY_HALF, 2, 0}},
    {"P.M.", {STEP_DAY_HALF, 2, 0}},
    {"AD", {STEP_ERA, 2, 0}},
    {"BC", {STEP_ERA, 2, 0}},
    {"A.D.", {STEP_ERA, 2, 0}},
    {"B.C.", {STEP_ERA, 2, 0}},
    {"TZH:TZM", {STEP_OFFSET, 6, 0}},
    {"TZHTZM", {STEP_OFFSET, 5, 0}},
    {"TZH", {STEP_OFFSET, 6, 0}},
    {"TZR", {STEP_ZONE, 0, 0}},
    {"TZD", {STEP_ABBREVIATION, 0, 0}},
};

static void add_step(time_pattern *self, pattern_step step, arena *memory)
{
    self->steps = arena_array_grow(memory, self->steps, self->step_count, sizeof step);
    self->steps[self->step_count++] = step;
}

static void take_literal(time_pattern *self, slice *in, arena *memory)
{
    add_step(self, (pattern_step){STEP_LITERAL, 1, in->ptr[0]}, memory);
    *in = slice_after(*in, 1);
}

static bool compile_directives(time_pattern *self, slice in, arena *memory, error *err);

static bool take_directive(time_pattern *self, slice *in, arena *memory, error *err)
{
    const bool unpadded = take_byte(in, '-');
    for (size_t at = 0; at < COUNT_OF(shorthands); at++)
        if (take_byte(in, shorthands[at].letter))
            return compile_directives(self, slice_from_string(shorthands[at].meaning), memory, err);
    for (size_t at = 0; at < COUNT_OF(directives); at++) {
        const slice name = slice_from_string(directives[at].name);
        pattern_step step = directives[at].step;
        if (slice_starts_with(*in, name)) {
            if (unpadded && step.width == 2 && step.kind != STEP_YEAR_ROUNDED)
                step.width = 0;
            add_step(self, step, memory);
            *in = slice_after(*in, name.len);
            return true;
        }
    }
    error_record(err, ERROR_USAGE, "%%%s is unknown",
                 clip(slice_of(in->ptr, size_min(in->len, 1))).text);
    return error_hint(err, "a pattern may use %%Y %%y %%m %%b %%B %%d %%e %%j %%a %%A %%H %%I %%p "
                           "%%M %%S %%f %%z %%Z %%F %%T; for seconds since 1970, write epoch_s");
}

static bool compile_directives(time_pattern *self, slice in, arena *memory, error *err)
{
    while (in.len) {
        if (!take_byte(&in, '%'))
            take_literal(self, &in, memory);
        else if (!take_directive(self, &in, memory, err))
            return false;
    }
    return true;
}

static bool take_mask_element(time_pattern *self, slice *in, arena *memory)
{
    for (size_t at = 0; at < COUNT_OF(mask_elements); at++) {
        pattern_step step = mask_elements[at].step;
        int digits;
        if (take_caseless(in, mask_elements[at].name)) {
            if (step.kind == STEP_FRACTION && take_digits(in, 1, &digits) && digits)
                step.width = (uint8_t)digits;
            add_step(self, step, memory);
            return true;
        }
    }
    /* These only make Oracle stricter, or drop its padding. */
    return take_caseless(in, "FM") || take_caseless(in, "FX");
}

static bool compile_mask(time_pattern *self, slice in, arena *memory, error *err)
{
    bool quoted = false;
    while (in.len) {
        if (take_byte(&in, '"')) {
            quoted = !quoted;
        } else if (quoted || !ascii_is_letter(in.ptr[0])) {
            take_literal(self, &in, memory);
        } else if (!take_mask_element(self, &in, memory)) {
            error_record(err, ERROR_USAGE, "no element of an Oracle mask starts at \"%s\"",
                         clip(in).text);
            return error_hint(err, "write a mask such as 'DD-MON-RR HH24:MI:SS', with other "
                                   "letters in double quotes, or a pattern such as '%%d/%%m/%%Y'");
        }
    }
    return !quoted || error_set(err, ERROR_USAGE, "a double quote is not closed");
}

/* Java's yyyy-MM-dd HH:mm is also a mask, but one that names the month twice. */
static bool check_mask(const time_pattern *self, error *err)
{
    size_t months = 0;
    for (size_t at = 0; at < self->step_count; at++)
        months += self->steps[at].kind == STEP_MONTH;
    if (months < 2)
        return true;
    error_record(err, ERROR_USAGE, "it has the month, MM, twice");
    return error_hint(err, "minutes are MI and hours HH24, as in 'YYYY-MM-DD HH24:MI:SS'");
}

const time_pattern *time_pattern_compile(slice text, arena *memory, error *err)
{
    time_pattern *const self = arena_zeroed(memory, 1, sizeof *self);
    bool ok;
    if (!text.len || text.len > PATTERN_MAX) {
        ok = error_set(err, ERROR_USAGE, "it must have from 1 to %d bytes", PATTERN_MAX);
    } else {
        self->text = arena_string(memory, text);
        self->is_mask = !memchr(text.ptr, '%', text.len);
        ok = self->is_mask ? compile_mask(self, text, memory, err) && check_mask(self, err)
                           : compile_directives(self, text, memory, err);
    }
    if (!ok)
        error_record_context(err, "the time format '%s'", clip(text).text);
    return ok ? self : NULL;
}

const char *time_pattern_text(const time_pattern *self)
{
    return self->text;
}
