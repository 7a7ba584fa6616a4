#include "check/isolated.h"
#include "check/stopwatch.h"
#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/supervised.h"
#include "cli/targets.h"

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Targets targets;
    if (!targets_load_one(arena, diag, options, &targets)) return STATUS_BAD_INPUT;
    const Subject *subject = &targets.list.at->subject;
    CheckOptions check = options_in_time(&options->check);
    enter_stage(STAGE_RUN);
    const Skeleton *skeleton = check_extract(arena, diag, subject, &check);
    if (!advise(arena, diag, subject)) return status_of_failed_extraction(diag);
    return output_skeleton(diag, options->output, skeleton) ? STATUS_VERIFIED : STATUS_BAD_INPUT;
}

int extract_command(int argc, char **argv) {
    static const Command command = {
        FOR_EXTRACT,
        "INPUT [OPTIONS] [-- NVCC FLAGS]",
        "Writes the synchronization skeleton of one launch, as XML: what each warp does that another could notice.\n"
        "Edit it and check it, to try a change before writing CUDA.",
        "  warpspin extract kernel.cu --block 256 -o skeleton.xml\n"
        "  warpspin extract run --kernel Gemm -o skeleton.xml\n"
        "  warpspin check skeleton.xml\n",
        FORMAT_TEXT,
        run,
        NULL};
    return command_run(&command, argc, argv);
}
