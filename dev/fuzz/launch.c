/* Reads a launch, writes it out for its digest, and completes it for each kernel of a small module. */
#include "launch/launch.h"
#include "base/embed.h"
#include "dev/fuzz/fuzz.h"
#include <glib.h>
#include <stdio.h>

#define MODULE_PATH "tests/data/launch/kernels.ptx"
EMBED(module_text, MODULE_PATH);

/* These two stand in for GLib's, so that whatever path a <file> has, only this one is opened. */
gboolean g_file_test(const char *filename, GFileTest test) { return *filename || test == G_FILE_TEST_EXISTS; }

GMappedFile *g_mapped_file_new(G_GNUC_UNUSED const char *filename, gboolean writable, GError **error) {
    static FILE *file;
    if (!file && (file = tmpfile())) fputs("sixteen bytes...", file), fflush(file);
    g_assert(file);
    return g_mapped_file_new_from_fd(fileno(file), writable, error);
}

bool fuzz_one(Arena *arena, Diag *diag, const char *bytes, size_t size) {
    Launch launch;
    if (!launch_read(arena, diag, fuzz_file(bytes, size), &launch)) return false;
    launch_digest(arena, &launch);
    const PtxModule *module = ptx_parse(arena, diag, MODULE_PATH, module_text, strlen(module_text));
    VEC_EACH (function, module->functions) {
        Launch copy = launch;
        if ((*function)->is_entry &&
            launch_complete(arena, NEW(arena, Diag), &copy, &(LaunchFlags){0}, module, *function))
            launch_describe(arena, &copy);
    }
    return true;
}
