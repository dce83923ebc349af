#include "load/load.h"

#include "base/warning.h"
#include "load/commit.h"
#include "load/reduce/partition.h"
#include "load/reduce/reduce.h"

static stored_load *start_loads(job *owner)
{
    const size_t count = owner->mapping->table_count;
    stored_load *const loads = arena_zeroed(&owner->memory, count, sizeof *loads);
    for (size_t at = 0; at < count; at++) {
        loads[at].number = store_next_load(owner->store);
        loads[at].timestamp = owner->result->timestamp;
    }
    return loads;
}

/* The bad rows are safe on disk before the commit. They are kept after a failure too, if they were
 * its cause and the user named a file for them. */
static bool keep_rejects(const job *owner, rejects *rejected, bool ok, error *err)
{
    if (ok)
        return rejects_finish(rejected, err);
    error failure;
    if (rejected && owner->options->rejects && rejects_over_limit(rejected) &&
        !rejects_finish(rejected, &failure))
        warning("%s", failure.text);
    return false;
}

static bool run_steps(job *owner, error *err)
{
    mapped_source mapped = {0};
    bool ok = partitions_find_live(owner, err) && map_source(owner, &mapped, err);
    stored_load *const loads = start_loads(owner);
    ok = ok && reduce_to_files(owner, &mapped, loads, err);
    ok = keep_rejects(owner, mapped.rejected, ok, err);
    mapped_source_free(&mapped);
    job_total_counts(owner);
    return ok && commit_loads(owner, loads, err);
}

bool load_run(const mapping *from, const load_options *options, outcome *result, error *err)
{
    job self = {.mapping = from,
                .options = options,
                .budget = budget_divide(&options->resources),
                .store = store_open(options->store, STORE_CREATE, err),
                .result = result};
    const bool ok = self.store && job_plan(&self, err) && run_steps(&self, err);
    job_free(&self);
    store_close(self.store);
    return ok;
}
