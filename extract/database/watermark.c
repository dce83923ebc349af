#include "extract/database/watermark.h"

#include <inttypes.h>
#include <strings.h>

#include "base/escape.h"
#include "base/suggest.h"
#include "base/value/convert.h"
#include "extract/database/link.h"
#include "extract/database/relation.h"

static bool find_column(const row_schema *schema, const char *name, size_t *index, error *err)
{
    suggestion similar = {.typed = name};
    bool found = false;
    for (size_t at = 0; at < schema->column_count; at++) {
        const char *const candidate = schema->columns[at].name;
        suggestion_offer(&similar, candidate);
        if (found ? strcmp(candidate, name) == 0 : strcasecmp(candidate, name) == 0) {
            *index = at;
            found = true;
        }
    }
    if (found)
        return true;
    error_record(err, ERROR_USAGE, "the watermark's column \"%s\" does not exist", name);
    return similar.nearest && error_hint(err, "did you mean \"%s\"?", similar.nearest);
}

static bool check_type(const row_column *column, error *err)
{
    const value_type type = column->type;
    if (type_is_integer(type) || type_is_time(type) || type.kind == TYPE_DECIMAL)
        return true;
    error_record(err, ERROR_USAGE, "the watermark's column \"%s\" is a %s", column->name,
                 type_name(type).text);
    return error_hint(err, "a watermark needs an integer, a decimal, a date or a timestamp");
}

/* MySQL would cast a mark of another type to NULL or 0, and then quietly read the wrong rows. */
static bool check_mark(const row_column *column, const char *mark, arena *memory, error *err)
{
    const bool is_time = type_is_time(column->type);
    const conversion to = {.type.kind = is_time ? TYPE_TIMESTAMP_US : TYPE_DECIMAL};
    const value text = value_of_slice(VALUE_TEXT, slice_from_string(mark));
    value converted;
    if (value_convert(&to, &text, memory, &converted, err))
        return true;
    error_record(err, ERROR_USAGE, "the stored high mark \"%s\" does not suit the column \"%s\"",
                 clip(value_slice(&text)).text, column->name);
    return error_hint(err, "after changing the watermark's column, load once without a watermark");
}

bool db_watermark(const db_link *link, db_relation *relation, arena *memory, error *err)
{
    const source_options *const options = relation->options;
    size_t index = 0;
    if (!find_column(&relation->schema, options->watermark_column, &index, err))
        return false;
    const row_column *const column = &relation->schema.columns[index];
    if (!check_type(column, err) ||
        (options->watermark_from && !check_mark(column, options->watermark_from, memory, err)))
        return false;
    const db_engine *const engine = link->engine;
    const char *const name = db_name(link, memory, column->name);
    const char *const greatest = arena_format(memory, "max(%s)", name);
    const char *const usable = engine->mark_is_usable(memory, name, relation->types[index]);
    if (!options->watermark_from) {
        relation->mark_sql = db_select(relation, greatest, usable, memory);
        return true;
    }
    const char *const mark =
        arena_format(memory, "CAST(%s AS %s)", engine->literal(memory, options->watermark_from),
                     engine->mark_type(memory, relation->types[index]));
    relation->mark_sql = db_select(
        relation, greatest, arena_format(memory, "%s > %s AND %s", name, mark, usable), memory);
    const char *const overlap =
        type_is_time(column->type)
            ? arena_format(memory, "INTERVAL '%" PRId64 "' SECOND", options->watermark_overlap)
            : arena_format(memory, "%" PRId64, options->watermark_overlap);
    /* No mark can show that a row with NULL there was loaded, so each load reads it. */
    relation->filter = arena_format(memory, "%s%s(%s >= %s - %s OR %s IS NULL)",
                                    relation->filter ? relation->filter : "",
                                    relation->filter ? " AND " : "", name, mark, overlap, name);
    return true;
}
