#include "cli/commands.h"
#include "cli/output.h"
#include "cli/targets.h"
#include "skeleton/xml.h"

static void produce_skeleton(FILE *to, const void *skeleton) { skeleton_write(to, skeleton); }

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Targets targets;
    if (!targets_load_one(arena, diag, options, &targets) || !output_is_possible(diag, options->output, targets.inputs))
        return STATUS_BAD_INPUT;
    const Skeleton *skeleton = check_extract(arena, diag, &targets.list.at->subject, &options->check);
    return skeleton && output_write(diag, options->output, produce_skeleton, skeleton) ? STATUS_VERIFIED
                                                                                       : STATUS_BAD_INPUT;
}

int extract_command(int argc, char **argv) {
    static const Command command = {
        FOR_EXTRACT,
        "Writes the synchronization skeleton of one launch, as XML: what each warp does that another could notice.\n"
        "Edit it and check it, to try a change before writing CUDA.",
        "  warpspin extract kernel.ptx --block 256 -o skeleton.xml\n"
        "  warpspin extract run --kernel Gemm -o skeleton.xml\n"
        "  warpspin check skeleton.xml\n",
        run};
    return command_run(&command, argc, argv);
}
