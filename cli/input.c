#include "cli/input.h"

#include "base/scratch.h"
#include "base/supervisor.h"
#include "cli/compile.h"
#include "cli/program.h"
#include <errno.h>
#include <glib.h>
#include <unistd.h>

enum { MOST_LAUNCHES = 1000 };

static bool capture_program(Arena *arena, Diag *diag, const Options *options, Input *input) {
    Recording recording;
    /* The program has a time of its own, and the memory that it needs. */
    worker_pause();
    bool recorded = program_record(arena, diag, options, input->scratch, MOST_LAUNCHES, &recording);
    worker_resume();
    if (!recorded) return false;
    input->path = input->scratch, input->gaps = recording.gaps, input->notes = recording.endings;
    return true;
}

bool input_open(Arena *arena, Diag *diag, const Options *options, Input *input) {
    const char *path = options->input;
    *input = (Input){.path = path};
    if (!path) {
        input->origin = options->rest.at[0];
        return (input->scratch = scratch_folder(arena, diag)) && capture_program(arena, diag, options, input);
    }
    Loc loc = {.file = path};
    if (access(path, R_OK) != 0) return diag_error(diag, loc, "cannot read: %s", g_strerror(errno));
    if (options->launches || options->assume_unchanged || options->sweeps.count)
        return diag_error(diag, loc,
                          "--launches, --sweep and --assume-unchanged go with `-- PROGRAM`, not with an input");
    if (options->devices) return diag_error(diag, loc, "--devices goes with `-- PROGRAM`, not with an input");
    if (!g_str_has_suffix(path, ".cu") || g_file_test(path, G_FILE_TEST_IS_DIR))
        return !options->rest.count || diag_error(diag, loc, "what follows `--` is for nvcc, and this is no .cu file");
    input->origin = path;
    worker_enter("nvcc compiled the source");
    return (input->scratch = scratch_folder(arena, diag)) && compile_source(arena, diag, options, input);
}

void input_close(const Input *input) { scratch_remove(input->scratch); }
