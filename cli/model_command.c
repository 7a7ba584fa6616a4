#include "check/isolated.h"
#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/supervised.h"
#include "cli/targets.h"
#include "promela/library.h"
#include <glib.h>

static bool is_folder(const char *path) {
    return path && (g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR));
}

static const char *path_in(Arena *arena, const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return arena_strdup(arena, path);
}

/* A file of that name that is not a copy of the library is the user's own. */
static bool write_library(Arena *arena, Diag *diag, const char *folder, const char *name) {
    const char *path = path_in(arena, folder, name);
    const char *text = library_text(arena, name);
    g_autofree char *old = NULL;
    if (g_file_get_contents(path, &old, NULL, NULL) && !strstr(old, LIBRARY_MARK))
        return diag_error(diag, (Loc){.file = path},
                          "the library would overwrite this file; rename it, or choose another folder");
    return output_text(diag, path, text);
}

static bool write_folder(Arena *arena, Diag *diag, const char *folder, Models models) {
    if (!output_folder(diag, folder) || !write_library(arena, diag, folder, LIBRARY_FILE)) return false;
    for (size_t index = 0; index < models.count; index++) {
        const char *path = path_in(arena, folder, arena_printf(arena, "model-%zu.pml", index + 1));
        if (!output_text(diag, path, model_text(arena, &models.at[index], false))) return false;
    }
    return true;
}

/* Nothing can stand beside standard output or a device, and a model cannot include itself. */
static bool can_include_library(const char *path) {
    if (!path || (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))) return false;
    g_autofree char *name = g_path_get_basename(path);
    return !g_str_equal(name, LIBRARY_FILE) && !g_str_has_prefix(path, "/dev/") && !g_str_has_prefix(path, "/proc/");
}

static bool write_file(Arena *arena, Diag *diag, const char *path, Strings inputs, const Model *model) {
    if (!output_is_possible(diag, path, inputs)) return false;
    if (!can_include_library(path)) return output_text(diag, path, model_text(arena, model, true));
    g_autofree char *folder = g_path_get_dirname(path);
    return write_library(arena, diag, folder, LIBRARY_FILE) && output_text(diag, path, model_text(arena, model, false));
}

static bool write_models(Arena *arena, Diag *diag, const Options *options, Strings inputs, Models models) {
    const char *path = options->output;
    if (!models.count) return diag_error(diag, (Loc){.file = options->input}, "this launch has nothing to model");
    if (models.count == 1 && !is_folder(path)) return write_file(arena, diag, path, inputs, models.at);
    if (!path) return diag_error(diag, NOWHERE, "this launch has %zu models; give a folder with -o", models.count);
    return write_folder(arena, diag, path, models);
}

static bool write_only_library(Arena *arena, Diag *diag, const Options *options) {
    const char *folder = options->output ? options->output : ".";
    if (options->input || options->rest.count) return diag_error(diag, NOWHERE, "--library takes no input");
    return output_folder(diag, folder) && write_library(arena, diag, folder, "sketch.pml") &&
           write_library(arena, diag, folder, LIBRARY_FILE);
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    if (options->wants_library) return write_only_library(arena, diag, options) ? STATUS_VERIFIED : STATUS_BAD_INPUT;
    if (options->check.search == SEARCH_SWARM) {
        diag_error(diag, NOWHERE, "a model is searched by stalls or in full; only `warpspin check` has swarms");
        return STATUS_BAD_INPUT;
    }
    Targets targets;
    Models models = {0};
    /* The output may be a folder, which is not known before the models are. */
    Options reading = *options;
    reading.output = NULL;
    if (!targets_load_one(arena, diag, &reading, &targets)) return STATUS_BAD_INPUT;
    const Subject *subject = &targets.list.at->subject;
    CheckOptions check = options_in_time(&options->check);
    worker_enter("running the kernel and printing its models");
    check_models(arena, diag, subject, &check, &models);
    if (!advise(arena, diag, subject)) return status_of_failed_extraction(diag);
    if (check.search == SEARCH_FULL)
        VEC_EACH (model, models)
            model->head = arena_printf(arena, "#ifndef FULL\n#define FULL\n#endif\n%s", model->head);
    return write_models(arena, diag, options, targets.inputs, models) ? STATUS_VERIFIED : STATUS_BAD_INPUT;
}

int model_command(int argc, char **argv) {
    static const Command command = {
        FOR_MODEL,
        "INPUT [OPTIONS] [-- NVCC FLAGS]",
        "Writes the Promela of one launch, to read, to edit, and to run with stock SPIN or `warpspin check`.\n"
        "With -o the library is written beside it, as warpspin.pml; on standard output it is part of the model.\n"
        "A launch with several models needs a folder for -o, and gets model-1.pml, model-2.pml and so on.",
        "  warpspin model kernel.ptx --block 256 -o model.pml\n"
        "  warpspin model run --kernel Gemm -o models/\n"
        "  warpspin model --library -o sketches/\n",
        FORMAT_TEXT,
        run,
        NULL};
    return command_run(&command, argc, argv);
}
