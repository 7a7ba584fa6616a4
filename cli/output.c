#include "cli/output.h"

#include "base/scratch.h"
#include "base/supervisor.h"
#include "skeleton/xml.h"
#include <errno.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(Diag *diag, const char *path) {
    if (!path) return diag_error(diag, NOWHERE, "cannot write to standard output: %s", g_strerror(errno));
    return diag_error(diag, (Loc){.file = path}, "cannot write: %s", g_strerror(errno));
}

static bool fill(FILE *stream, Producer *produce, const void *data) {
    produce(stream, data);
    return fflush(stream) == 0 && !ferror(stream);
}

static bool fill_and_close(FILE *stream, Producer *produce, const void *data) {
    if (!stream) return false;
    bool filled = fill(stream, produce, data);
    return fclose(stream) == 0 && filled;
}

/* Through a symbolic link, and with the permissions of the `old` file if there is one. */
static bool replace_file(Diag *diag, const char *path, const struct stat *old, Producer *produce, const void *data) {
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    g_autofree char *draft = g_strconcat(target, ".XXXXXX", NULL);
    int descriptor = scratch_draft(draft, old ? (int)(old->st_mode & 0777) : 0666);
    if (descriptor < 0) return cannot_write(diag, path);
    if (fill_and_close(fdopen(descriptor, "w"), produce, data) && scratch_keep(draft, target)) return true;
    cannot_write(diag, path);
    scratch_remove(draft);
    return false;
}

bool output_write(Diag *diag, const char *path, Producer *produce, const void *data) {
    /* The reader may be slow, and half a result is of no use. */
    worker_pause();
    if (!path) return fill(stdout, produce, data) || cannot_write(diag, path);
    struct stat old;
    if (stat(path, &old) != 0) return replace_file(diag, path, NULL, produce, data);
    if (S_ISREG(old.st_mode)) return replace_file(diag, path, &old, produce, data);
    /* A device or a pipe must stay what it is. */
    return fill_and_close(fopen(path, "we"), produce, data) || cannot_write(diag, path);
}

static void produce_text(FILE *to, const void *text) { fputs(text, to); }

bool output_text(Diag *diag, const char *path, const char *text) {
    return output_write(diag, path, produce_text, text);
}

static void produce_skeleton(FILE *to, const void *skeleton) { skeleton_write(to, skeleton); }

bool output_skeleton(Diag *diag, const char *path, const Skeleton *skeleton) {
    return output_write(diag, path, produce_skeleton, skeleton);
}

bool output_folder(Diag *diag, const char *path) {
    return (g_mkdir_with_parents(path, 0777) == 0 && access(path, W_OK) == 0) ||
           diag_error(diag, (Loc){.file = path}, "cannot write to this folder: %s", g_strerror(errno));
}

bool output_is_possible(Diag *diag, const char *path, Strings inputs) {
    if (!path) return true;
    struct stat output, input;
    if (stat(path, &output) != 0) {
        g_autofree char *folder = g_path_get_dirname(path);
        return access(folder, W_OK) == 0 || cannot_write(diag, path);
    }
    if (S_ISDIR(output.st_mode)) return diag_error(diag, (Loc){.file = path}, "cannot write: it is a folder");
    VEC_EACH (other, inputs)
        if (*other && stat(*other, &input) == 0 && S_ISREG(input.st_mode) && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return diag_error(diag, (Loc){.file = path}, "this is an input of the run, so it is not overwritten");
    return access(path, W_OK) == 0 || cannot_write(diag, path);
}

bool is_terminal(FILE *stream) { return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0; }
