#include "capture/folder.h"

#include "base/scratch.h"
#include <errno.h>
#include <glib.h>
#include <glib/gstdio.h>

#define STAGING_PREFIX ".capturing-"

static bool is_capture_file(const char *name) {
    return g_regex_match_simple("^((launch|other|workload)-[0-9]+\\.xml|module-[0-9a-f]+\\.ptx|data-[0-9a-f]+\\.bin)$",
                                name, G_REGEX_RAW, 0) ||
           g_str_equal(name, PROGRAM_LOG);
}

/* Empty if the folder cannot be read. */
static GStrv names_in(const char *path) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

/* Removes a folder that has no folders in it. */
static void remove_flat_folder(const char *path) {
    g_auto(GStrv) names = names_in(path);
    for (char **name = names; *name; name++) {
        g_autofree char *file = g_build_filename(path, *name, NULL);
        g_unlink(file);
    }
    g_rmdir(path);
}

bool capture_folder_open(Arena *arena, Diag *diag, const char *path, CaptureFolder *folder) {
    g_auto(GStrv) names = names_in(path);
    for (char **name = names; *name; name++)
        if (!is_capture_file(*name) && !g_str_has_prefix(*name, STAGING_PREFIX))
            return diag_error(diag, (Loc){.file = path},
                              "the folder holds %s, which is no part of a capture; choose a new or empty folder",
                              *name);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    char *staging = arena_printf(arena, "%s/" STAGING_PREFIX "XXXXXX", absolute);
    *folder = (CaptureFolder){arena_strdup(arena, absolute), staging, !g_file_test(absolute, G_FILE_TEST_EXISTS)};
    if (g_mkdir_with_parents(absolute, 0777) != 0 || !g_mkdtemp(staging))
        return diag_error(diag, (Loc){.file = path}, "cannot write to this folder: %s", g_strerror(errno));
    scratch_adopt(staging, false);
    if (folder->created) scratch_adopt(folder->path, true);
    return true;
}

bool capture_folder_commit(Diag *diag, const CaptureFolder *folder) {
    g_auto(GStrv) old = names_in(folder->path), fresh = names_in(folder->staging);
    for (char **name = fresh; *name; name++) {
        g_autofree char *from = g_build_filename(folder->staging, *name, NULL),
                        *to = g_build_filename(folder->path, *name, NULL);
        if (is_capture_file(*name) && g_rename(from, to) != 0)
            return diag_error(diag, NOWHERE, "cannot write %s: %s", to, g_strerror(errno));
    }
    for (char **name = old; *name; name++) {
        g_autofree char *path = g_build_filename(folder->path, *name, NULL);
        if (g_str_has_prefix(*name, STAGING_PREFIX))
            remove_flat_folder(path);
        else if (is_capture_file(*name) && !g_strv_contains((const char *const *)fresh, *name) && g_unlink(path) != 0)
            return diag_error(diag, NOWHERE, "cannot remove %s: %s", path, g_strerror(errno));
    }
    return true;
}

void capture_folder_close(const CaptureFolder *folder) {
    scratch_remove(folder->staging);
    if (folder->created) scratch_remove(folder->path);
}
