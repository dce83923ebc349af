#include "base/workers.h"
#include "cli/cluster_flags.h"

static const flag reduce_flags[] = {
    {"--threads", "N", "worker threads (default: 1)"},
    {"--tmp", "DIR", "the folder for sort runs that outgrow memory"},
    {0},
};

static bool run_reduce(const invocation *call, error *err)
{
    cluster_process process = cluster_process_from_flags(call);
    uint64_t threads = 1;
    size_t range = 0;
    if (!flag_number(call, "--threads", 1, WORKERS_MAX, &threads, err) ||
        !task_from_operand(call, "RANGE", &range, err))
        return false;
    process.threads = threads;
    process.tmp = flag_text(call, "--tmp");
    return cluster_reduce(&process, range, err);
}

const command reduce_command = {
    .name = "reduce",
    .operands = "RANGE",
    .summary = "Merge one key range's blobs into HFiles",
    .example = "cat step frames | hbload reduce 0 > receipt",
    .operands_min = 1,
    .operands_max = 1,
    .flag_lists = (const flag *const[]){reduce_flags, NULL},
    .is_plumbing = true,
    .run = run_reduce,
};
