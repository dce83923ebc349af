/* What each function takes and gives. functions.c works them out. */
#include <strings.h>

#include "base/escape.h"
#include "base/suggest.h"
#include "storage/cell.h"
#include "transform/expr/build.h"

enum { SALT_BUCKETS_MAX = 256, MD5_BYTES = 16, ANY_COUNT = EXPR_OPERATIONS_MAX };

static const value_type string_type = {.kind = TYPE_STRING};
static const value_type bytes_type = {.kind = TYPE_BYTES};
static const value_type int64_type = {.kind = TYPE_INT64};

typedef struct {
    expr_builder *build;
    expr_list given;
    const char *example;
    expr node; /* starts with the first of `given` as its one argument */
} call;

static bool refuse(const call *self, const char *wanted, const expr *found)
{
    error *const err = self->build->err;
    const bool is_constant = found->kind == EXPR_LITERAL;
    error_set(err, ERROR_USAGE, "%s takes %s, but %s is %s", clip(self->node.text).text, wanted,
              clip(found->text).text, is_constant ? "given" : type_name(found->type).text);
    if (found->kind == EXPR_COLUMN && found->type.kind == TYPE_STRING)
        return error_hint(err,
                          "write it as in %s; a column that is not declared under source.columns, "
                          "nor by its source, is a string",
                          self->example);
    return error_hint(err, "write it as in %s", self->example);
}

static const expr *subject_of(const call *self)
{
    return self->node.arguments[0];
}

static bool require_subject(const call *self, bool suits, const char *wanted)
{
    return suits || refuse(self, wanted, subject_of(self));
}

static bool take_count(call *self, size_t index, int max)
{
    const expr *const count = self->given.items[index];
    if (count->kind != EXPR_LITERAL || count->literal.form != VALUE_INT || count->literal.i < 1 ||
        count->literal.i > max)
        return refuse(self, arena_format(self->build->memory, "a count from 1 to %d", max), count);
    self->node.number = (size_t)count->literal.i;
    return true;
}

/* A literal's text ends with a NUL. */
static const char *take_text(call *self, size_t index, const char *wanted)
{
    const expr *const text = self->given.items[index];
    if (text->kind == EXPR_LITERAL && text->literal.form == VALUE_TEXT)
        return (const char *)text->literal.ptr;
    refuse(self, wanted, text);
    return NULL;
}

/* Whether each character of its text is one byte. */
static bool is_ascii(const expr *self)
{
    if (self->type.kind != TYPE_STRING)
        return self->type.kind != TYPE_BYTES;
    switch (self->kind) {
    case EXPR_HEX:
        return true;
    case EXPR_TIME_TEXT:
        for (const char *at = self->pattern; *at; at++)
            if (*at & 0x80)
                return false;
        return true;
    case EXPR_TEXT:
    case EXPR_PAD:
    case EXPR_REVERSE:
    case EXPR_LEFT:
    case EXPR_LOWER:
    case EXPR_UPPER:
        return is_ascii(self->arguments[0]);
    default:
        return false;
    }
}

/* The length of its text; 0 where that varies. Times count on a year of four digits. */
static size_t text_width(const expr *self)
{
    switch (self->type.kind) {
    case TYPE_STRING:
    case TYPE_BYTES:
        return self->width;
    case TYPE_DATE:
        return strlen("2024-03-05");
    case TYPE_TIMESTAMP:
        return strlen("2024-03-05T08:00:00.000Z");
    case TYPE_TIMESTAMP_US:
        return strlen("2024-03-05T08:00:00.000000Z");
    default:
        return 0;
    }
}

static value_type textual_type(const call *self)
{
    return subject_of(self)->type.kind == TYPE_BYTES ? bytes_type : string_type;
}

static bool check_text(call *self)
{
    self->node.type = string_type;
    if (self->given.count == 1) {
        self->node.width = text_width(subject_of(self));
        return true;
    }
    self->node.kind = EXPR_TIME_TEXT;
    if (!require_subject(self, type_is_time(subject_of(self)->type), "a time before its pattern"))
        return false;
    self->node.pattern = take_text(self, 1, "a pattern in quotes");
    if (!self->node.pattern)
        return false;
    self->node.compiled_pattern = time_pattern_compile(slice_from_string(self->node.pattern),
                                                       self->build->memory, self->build->err);
    if (self->node.compiled_pattern)
        self->node.width = time_pattern_describe(self->node.compiled_pattern).width;
    return self->node.compiled_pattern;
}

static bool check_pad(call *self)
{
    const value_type type = subject_of(self)->type;
    if (!require_subject(self, type_is_number(type) || type_is_text_or_bytes(type),
                         "a number or a string") ||
        !take_count(self, 1, ROW_KEY_MAX))
        return false;
    self->node.type = textual_type(self);
    self->node.width = self->node.number;
    return true;
}

static bool check_reverse(call *self)
{
    self->node.type = textual_type(self);
    self->node.width = text_width(subject_of(self));
    return true;
}

static bool check_left(call *self)
{
    if (!take_count(self, 1, INT32_MAX))
        return false;
    self->node.type = textual_type(self);
    if (self->node.type.kind == TYPE_BYTES || is_ascii(subject_of(self)))
        self->node.width = size_min(text_width(subject_of(self)), self->node.number);
    return true;
}

static bool check_inverse(call *self)
{
    const value_type type = subject_of(self)->type;
    self->node.type = int64_type;
    return require_subject(self, type_is_integer(type) || type_is_time(type),
                           "an integer or a time");
}

static bool check_ordered(call *self)
{
    const value_type type = subject_of(self)->type;
    self->node.type = bytes_type;
    self->node.width = type_width(type);
    return require_subject(self, type_is_integer(type) || type_is_time(type) || type_is_float(type),
                           "an integer, a time or a float") &&
           require_bytes(subject_of(self), self->build->err);
}

static bool check_salt(call *self)
{
    const expr_list hashed = {self->given.items + 1, self->given.count - 1};
    if (!take_count(self, 0, SALT_BUCKETS_MAX) || !require_bytes(hashed.items[0], self->build->err))
        return false;
    if (hashed.count > 1)
        hashed.items[0] = build_join(self->build, hashed, self->node.text);
    self->node.arguments = hashed.items;
    self->node.type.kind = TYPE_UINT8;
    return hashed.items[0];
}

static bool check_md5(call *self)
{
    self->node.type = bytes_type;
    self->node.width = MD5_BYTES;
    return require_bytes(subject_of(self), self->build->err);
}

static bool check_hex(call *self)
{
    self->node.type = string_type;
    self->node.width = 2 * subject_of(self)->width;
    return require_bytes(subject_of(self), self->build->err);
}

static bool check_trunc(call *self)
{
    const value_type type = subject_of(self)->type;
    const char *const unit = require_subject(self, type_is_time(type), "a time")
                                 ? take_text(self, 1, "a unit in quotes")
                                 : NULL;
    self->node.type.kind = type.kind == TYPE_DATE ? TYPE_DATE : TYPE_TIMESTAMP;
    return unit && time_unit_parse(unit, &self->node.unit, self->build->err);
}

static bool check_millis(call *self)
{
    self->node.type = int64_type;
    return require_subject(self, type_is_time(subject_of(self)->type), "a time");
}

static bool check_string_function(call *self)
{
    const expr *const subject = subject_of(self);
    self->node.type = string_type;
    if (self->node.kind != EXPR_TRIM && is_ascii(subject))
        self->node.width = subject->width;
    return require_subject(self, subject->type.kind == TYPE_STRING, "a string");
}

static bool check_coalesce(call *self)
{
    const expr **const items = self->given.items;
    const expr *model = items[0];
    for (size_t at = self->given.count; at > 0; at--)
        if (items[at - 1]->kind != EXPR_LITERAL)
            model = items[at - 1];
    self->node.type = model->type;
    self->node.width = model->width;
    self->node.argument_count = self->given.count;
    for (size_t at = 0; at < self->given.count; at++) {
        if (items[at]->kind == EXPR_LITERAL)
            items[at] = build_retyped(self->build, items[at], model->type);
        if (!items[at])
            return error_wrap(self->build->err, "%s", clip(self->node.text).text);
        if (!type_equal(items[at]->type, model->type))
            return refuse(self,
                          arena_format(self->build->memory, "values of one type, here %s",
                                       type_name(model->type).text),
                          items[at]);
        if (items[at]->width != model->width)
            self->node.width = 0;
    }
    return true;
}

static bool check_cast(call *self)
{
    const expr *const subject = subject_of(self);
    if (self->given.count == 3) {
        const char *const type = arena_format(self->build->memory, "decimal(%s,%s)",
                                              clip(self->given.items[1]->text).text,
                                              clip(self->given.items[2]->text).text);
        if (!type_parse(type, &self->node.type, self->build->err))
            return false;
    } else if (self->given.count == 2) {
        return refuse(self, "both a precision and a scale", self->given.items[1]);
    }
    if (self->node.type.kind == TYPE_STRING) {
        self->node.kind = EXPR_TEXT;
        return check_text(self);
    }
    if (self->node.type.kind == TYPE_BYTES) {
        self->node.kind = EXPR_JOIN;
        self->node.width = subject->width;
        return require_bytes(subject, self->build->err);
    }
    if (subject->is_bare_number)
        self->given.items[0] = build_retyped(self->build, subject, self->node.type);
    return self->given.items[0];
}

typedef struct {
    const char *name;
    expr_kind kind;
    size_t least;
    size_t most;
    bool (*check)(call *self);
    const char *example;
} signature;

static const signature signatures[] = {
    {"text", EXPR_TEXT, 1, 2, check_text, "text(id) or text(time, '%Y%m%d')"},
    {"pad", EXPR_PAD, 2, 2, check_pad, "pad(id, 8)"},
    {"reverse", EXPR_REVERSE, 1, 1, check_reverse, "reverse(id)"},
    {"left", EXPR_LEFT, 2, 2, check_left, "left(name, 3)"},
    {"inverse", EXPR_INVERSE, 1, 1, check_inverse, "inverse(time)"},
    {"ordered", EXPR_ORDERED, 1, 1, check_ordered, "ordered(balance)"},
    {"salt", EXPR_SALT, 2, ANY_COUNT, check_salt, "salt(16, id)"},
    {"md5", EXPR_MD5, 1, 1, check_md5, "md5(url)"},
    {"hex", EXPR_HEX, 1, 1, check_hex, "hex(md5(url))"},
    {"trunc", EXPR_TRUNC, 2, 2, check_trunc, "trunc(time, 'day')"},
    {"millis", EXPR_MILLIS, 1, 1, check_millis, "millis(time)"},
    {"lower", EXPR_LOWER, 1, 1, check_string_function, "lower(name)"},
    {"upper", EXPR_UPPER, 1, 1, check_string_function, "upper(name)"},
    {"trim", EXPR_TRIM, 1, 1, check_string_function, "trim(name)"},
    {"coalesce", EXPR_COALESCE, 1, ANY_COUNT, check_coalesce, "coalesce(name, 'none')"},
};

static const signature cast = {"", EXPR_CAST, 1, 1, check_cast, "int32(id)"};
static const signature decimal_cast = {"", EXPR_CAST, 1, 3, check_cast, "decimal(price, 8, 2)"};

/* The name of each type is a function too, and then `*type` is set. */
static const signature *find_signature(expr_builder *self, const char *name, value_type *type)
{
    suggestion guess = {.typed = name};
    for (size_t at = 0; at < COUNT_OF(signatures); at++) {
        if (strcasecmp(name, signatures[at].name) == 0)
            return &signatures[at];
        suggestion_offer(&guess, signatures[at].name);
    }
    type_spelling spellings[TYPE_TIMESTAMP_US + 1];
    for (type_kind kind = TYPE_INT8; kind <= TYPE_TIMESTAMP_US; kind++) {
        *type = (value_type){.kind = kind};
        spellings[kind] = type_name(*type);
        if (strcasecmp(name, spellings[kind].text) == 0)
            return kind == TYPE_DECIMAL ? &decimal_cast : &cast;
        suggestion_offer(&guess, spellings[kind].text);
    }
    error_set(self->err, ERROR_USAGE, "unknown function \"%s\"",
              clip(slice_from_string(name)).text);
    error_hint(self->err, "did you mean \"%s\"?", guess.nearest);
    return NULL;
}

const expr *build_call(expr_builder *self, const char *function, expr_list arguments, slice text)
{
    value_type type = {0};
    const signature *const found = find_signature(self, function, &type);
    if (!found)
        return NULL;
    if (arguments.count < found->least || arguments.count > found->most) {
        error_set(self->err, ERROR_USAGE, "%s has too %s arguments", clip(text).text,
                  arguments.count < found->least ? "few" : "many");
        error_hint(self->err, "write it as in %s", found->example);
        return NULL;
    }
    call checked = {self, arguments, found->example,
                    .node = {.kind = found->kind,
                             .type = type,
                             .text = text,
                             .arguments = arguments.items,
                             .argument_count = 1,
                             .zone = self->scope->zone}};
    if (!require_subject(&checked, arguments.items[0]->type.kind, "a value") ||
        !found->check(&checked))
        return NULL;
    const expr *const subject = subject_of(&checked);
    if (checked.node.kind == EXPR_JOIN && subject->kind == EXPR_JOIN) {
        checked.node.arguments = subject->arguments;
        checked.node.argument_count = subject->argument_count;
    }
    return build_operation(self, checked.node);
}
