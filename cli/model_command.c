#include "check/isolated.h"
#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/supervised.h"
#include "cli/targets.h"
#include <glib.h>

static bool is_folder(const char *path) {
    return path && (g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR));
}

static bool write_folder(Arena *arena, Diag *diag, const char *folder, Strings models) {
    if (!output_folder(diag, folder)) return false;
    for (size_t i = 0; i < models.count; i++) {
        g_autofree char *path = g_build_filename(folder, arena_printf(arena, "model-%zu.pml", i + 1), NULL);
        if (!output_text(diag, path, models.at[i])) return false;
    }
    return true;
}

static bool write_models(Arena *arena, Diag *diag, const Options *options, Strings inputs, Strings models) {
    const char *path = options->output;
    if (!models.count) return diag_error(diag, (Loc){.file = options->input}, "this launch has nothing to model");
    if (models.count == 1 && !is_folder(path))
        return output_is_possible(diag, path, inputs) && output_text(diag, path, models.at[0]);
    if (!path) return diag_error(diag, NOWHERE, "this launch has %zu models; give a folder with -o", models.count);
    return write_folder(arena, diag, path, models);
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Targets targets;
    Strings models = {0};
    /* The output may be a folder, which is not known before the models are. */
    Options reading = *options;
    reading.output = NULL;
    if (!targets_load_one(arena, diag, &reading, &targets)) return STATUS_BAD_INPUT;
    const Subject *subject = &targets.list.at->subject;
    CheckOptions check = options_in_time(&options->check);
    worker_enter("running the kernel and planning its models");
    check_models(arena, diag, subject, &check, &models);
    if (!advise(arena, diag, subject)) return status_of_failed_extraction(diag);
    return write_models(arena, diag, options, targets.inputs, models) ? STATUS_VERIFIED : STATUS_BAD_INPUT;
}

int model_command(int argc, char **argv) {
    static const Command command = {
        FOR_MODEL,
        "INPUT [OPTIONS] [-- NVCC FLAGS]",
        "Writes the Promela of one launch, which stock SPIN runs with the command in its header.\n"
        "A launch with several models needs a folder for -o, and gets model-1.pml, model-2.pml and so on.",
        "  warpspin model kernel.ptx --block 256 -o model.pml\n"
        "  warpspin model run --kernel Gemm -o models/\n",
        FORMAT_TEXT,
        run,
        NULL};
    return command_run(&command, argc, argv);
}
