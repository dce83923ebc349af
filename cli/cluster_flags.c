#include "cli/cluster_flags.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

const flag mirror_flags[] = {
    {"--mirror", "DIR", "a file on a Hadoop file system is at DIR/URI"},
    {0},
};

cluster_process cluster_process_from_flags(const invocation *call)
{
    static char input_name[] = "standard input";
    static char output_name[] = "standard output";
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* Fewer turns between the two ends; where it is refused, the usual size works too. */
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, (int)MIB);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)MIB);
    return (cluster_process){.in = {STDIN_FILENO, input_name},
                             .out = {STDOUT_FILENO, output_name},
                             .mirror = flag_text(call, "--mirror"),
                             .threads = 1};
}

bool task_from_operand(const invocation *call, const char *what, size_t *number, error *err)
{
    given_flag operand = {what, call->operands[0]};
    const invocation as_flag = {.flags = &operand, .flag_count = 1};
    uint64_t given = 0;
    const bool ok = flag_number(&as_flag, what, 0, INT32_MAX, &given, err);
    *number = given;
    return ok;
}
