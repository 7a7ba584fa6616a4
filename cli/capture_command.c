#include "capture/folder.h"
#include "cli/commands.h"
#include "cli/program.h"
#include "reports/wording.h"
#include <stdio.h>

enum { DEFAULT_LAUNCHES = 64 };

static bool print_launches(Arena *arena, Diag *diag, const char *folder, const Recording *recording) {
    Strings paths;
    if (!launch_list(arena, diag, folder, &paths)) return false;
    VEC_EACH (path, paths) {
        Launch launch;
        if (!launch_read(arena, diag, *path, &launch)) return false;
        puts(printable(arena, arena_printf(arena, "%s: %s: %s", *path, kernel_title(arena, launch.kernel),
                                           launch_describe(arena, &launch))));
    }
    fflush(stdout);
    VEC_EACH (gap, recording->gaps) fprintf(stderr, "warpspin: warning: %s\n", printable(arena, *gap));
    VEC_EACH (call, recording->unchecked) fprintf(stderr, "warpspin: warning: %s\n", printable(arena, *call));
    return true;
}

static bool capture_program(Arena *arena, Diag *diag, const Options *given) {
    Options options = *given;
    if (!options.output || !options.rest.count)
        return diag_error(diag, NOWHERE, "capture needs %s: warpspin capture -o DIR -- PROGRAM [ARGS]",
                          options.output ? "a program" : "a folder");
    if (options.kernel && !options.launches) options.launches = 1;
    CaptureFolder folder;
    Recording recording;
    if (!capture_folder_open(arena, diag, options.output, &folder)) return false;
    bool is_stored = program_record(arena, diag, &options, folder.staging, DEFAULT_LAUNCHES, &recording) &&
                     capture_folder_commit(diag, &folder);
    capture_folder_close(&folder);
    return is_stored && print_launches(arena, diag, options.output, &recording);
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    return capture_program(arena, diag, options) ? STATUS_VERIFIED : STATUS_BAD_INPUT;
}

int capture_command(int argc, char **argv) {
    static const Command command = {
        FOR_CAPTURE,
        "-o DIR [OPTIONS] -- PROGRAM [ARGS]",
        "Runs a CUDA program with no GPU, and records its PTX and its launches for `warpspin check DIR`.\n"
        "No kernel runs, so the program's own results mean nothing. Its output goes to DIR/" PROGRAM_LOG ".",
        "  warpspin capture -o run -- ./gemm --m=512\n"
        "  warpspin capture -o run --kernel Gemm --sms 4 --sweep --k=64..512:64 -- ./gemm\n",
        FORMAT_TEXT,
        run,
        NULL};
    return command_run(&command, argc, argv);
}
