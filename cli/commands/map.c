#include "cli/cluster_flags.h"

static bool run_map(const invocation *call, error *err)
{
    const cluster_process process = cluster_process_from_flags(call);
    size_t split = 0;
    return task_from_operand(call, "SPLIT", &split, err) && cluster_map(&process, split, err);
}

const command map_command = {
    .name = "map",
    .operands = "SPLIT",
    .summary = "Turn one split of a plan into sorted blobs",
    .example = "hbload map 0 < step > frames",
    .operands_min = 1,
    .operands_max = 1,
    .flag_lists = (const flag *const[]){mirror_flags, NULL},
    .is_plumbing = true,
    .run = run_map,
};
