#include "load/load.h"
#include "base/workers.h"
#include "cli/console.h"
#include "cli/mapping_flags.h"
#include "cli/outcome_report.h"
#include "cli/progress_line.h"
#include "cli/report.h"
#include "cli/rest_flags.h"

static const flag load_flags[] = {
    {"--store", "DIR", "the store; made if it is absent"},
    {"--mode", "upsert|sync", "how to load into a table that has data"},
    {"--timestamp", "MS", "the cells' timestamp (default: now)"},
    {"--max-rejects", "N", "set up to N bad rows aside (default: 0)"},
    {"--rejects", "FILE", "where they go (default: beside the store)"},
    {"--resume", NULL, "reuse the sorted runs of a load that crashed"},
    {"--allow-deletes", NULL, "let sync remove over 20% of a table"},
    {"--file-size", "SIZE", "cut a region's file at this much data (default: 6G)"},
    {"--no-disk-check", NULL, "start even if the disk seems too small"},
    {"--verbose", NULL, "print the summary even without a terminal"},
    {0},
};

static bool read_options(const invocation *call, load_options *options, gateway_options *gateway,
                         error *err)
{
    static const char *const modes[] = {"upsert", "sync", NULL};
    *options = (load_options){.store = flag_text(call, "--store"),
                              .has_timestamp = flag_text(call, "--timestamp"),
                              .rejects = flag_text(call, "--rejects"),
                              .resume = flag_text(call, "--resume"),
                              .allow_deletes = flag_text(call, "--allow-deletes"),
                              .skip_disk_check = flag_text(call, "--no-disk-check"),
                              .progress = progress_line()};
    if (!options->store || !options->store[0])
        return error_set(err, ERROR_USAGE, "load needs --store DIR, the folder for its HFiles");
    size_t mode = 0;
    uint64_t timestamp = 0;
    if (!resources_from_flags(call, &options->resources, err) ||
        !flag_choice(call, "--mode", modes, &mode, err) ||
        !flag_number(call, "--timestamp", 0, INT64_MAX - 1, &timestamp, err) ||
        !flag_number(call, "--max-rejects", 0, INT64_MAX, &options->max_rejects, err) ||
        !flag_size(call, "--file-size", &options->file_size, err) ||
        !gateway_from_flags(call, gateway, err))
        return false;
    options->find_regions = gateway->rest.url ? live_regions_find : NULL;
    options->region_context = gateway;
    if (flag_text(call, "--mode"))
        options->mode = mode ? MODE_SYNC : MODE_UPSERT;
    options->timestamp = (int64_t)timestamp;
    return true;
}

static void report_load(json_t *report, const mapping *from, const outcome *result)
{
    outcome_report(report, from, result);
    report_set_count(report, "timestamp", (uint64_t)result->timestamp);
    report_set_count(report, "rows_resumed", result->rows_resumed);
    json_object_set_new(report, "map_seconds", json_real(result->map_seconds));
    json_object_set_new(report, "reduce_seconds", json_real(result->reduce_seconds));
    json_t *const files = json_array();
    for (size_t at = 0; at < result->reject_file_count; at++)
        json_array_append_new(files, report_text(result->reject_files[at]));
    json_object_set_new(report, "reject_files", files);
}

static bool run_load(const invocation *call, error *err)
{
    const double started = clock_seconds();
    load_options options;
    gateway_options gateway;
    mapping *const from =
        read_options(call, &options, &gateway, err) ? mapping_from_flags(call, err) : NULL;
    if (!from)
        return false;
    outcome result = {0};
    const bool ok = load_run(from, &options, &result, err);
    report_load(call->report, from, &result);
    if (ok && (console_is_terminal() || flag_text(call, "--verbose")))
        outcome_print_summary(from, &result, clock_seconds() - started);
    outcome_print_rejects(&result);
    arena_free(&result.memory);
    mapping_free(from);
    return ok;
}

const command load_command = {
    .name = "load",
    .operands = "MAPPING --store DIR",
    .summary = "Convert the source into HFiles, in a store",
    .example = "hbload load mappings/vehicles.yaml --store store\n"
               "hbload load orders.yaml --store store --mode sync --report tonight.json",
    .operands_min = 1,
    .operands_max = 1,
    .flag_lists = (const flag *const[]){load_flags, mapping_flags, resource_flags, rest_flags,
                                        settings_flags, NULL},
    .run = run_load,
};
