#include "cli/supervised.h"

#include "check/isolated.h"
#include "cli/output.h"

typedef struct {
    const Command *command;
    const Options *options;
} Invocation;

/* The result is the exit status. */
static const char *run_command(const Task *task, void *data) {
    const Invocation *invocation = data;
    return arena_printf(task->arena, "%d", invocation->command->run(task->arena, task->diag, invocation->options));
}

static Status say_inconclusive(const char *why) {
    fprintf(stderr, "inconclusive: %s\n", why);
    return STATUS_INCONCLUSIVE;
}

/* A baseline is not written: it would lose all that it lists. */
static Status publish_stopped(Arena *arena, Diag *diag, const Invocation *invocation, const char *why) {
    const Options *options = invocation->options;
    if (!invocation->command->render_stopped) return say_inconclusive(why);
    Strings inputs = {0};
    VEC_EACH (input, options->inputs) VEC_PUSH(arena, inputs, *input);
    VEC_PUSH(arena, inputs, options->launch_path);
    VEC_PUSH(arena, inputs, options->baseline);
    Report report = stopped_report(arena, why, NULL, &options->check);
    const char *text = invocation->command->render_stopped(arena, &report, options->format);
    if (!output_is_possible(diag, options->output, inputs) || !output_text(diag, options->output, text))
        return STATUS_BAD_INPUT;
    return options->output ? say_inconclusive(why) : STATUS_INCONCLUSIVE;
}

Status run_supervised(Arena *arena, Diag *diag, const Command *command, const Options *options) {
    Invocation invocation = {command, options};
    const WorkerEnd *end = supervisor_run(arena, diag, batch_of(&options->check, 1, run_command, &invocation));
    if (!end) return STATUS_BAD_INPUT;
    if (end->stopped) return publish_stopped(arena, diag, &invocation, end->stopped);
    return (Status)strtol(end->result, NULL, 10);
}

Status status_of_failed_extraction(Diag *diag) {
    if (!diag->is_limit) return STATUS_BAD_INPUT;
    diag->failed = false;
    return say_inconclusive(diag_cause(diag));
}
