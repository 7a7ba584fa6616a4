#include "base/file.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>

bool file_is_within_limit(Diag *diag, const char *path, unsigned most_mib, size_t size) {
    return size <= (size_t)most_mib << 20 ||
           diag_error(diag, (Loc){.file = path}, "the file is larger than the limit of %u MiB", most_mib);
}

static bool cannot_read(Diag *diag, const char *path) {
    return diag_error(diag, (Loc){.file = path}, "cannot read: %s", g_strerror(errno));
}

/* A pipe has no size to ask for, so the limit is checked while reading too. */
static bool read_all(Diag *diag, const char *path, unsigned most_mib, FILE *file, GString *text) {
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && !file_is_within_limit(diag, path, most_mib, (size_t)status.st_size))
        return false;
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        if (!file_is_within_limit(diag, path, most_mib, text->len + size)) return false;
        g_string_append_len(text, block, (gssize)size);
    }
    return !ferror(file) || cannot_read(diag, path);
}

char *file_read(Diag *diag, const char *path, unsigned most_mib, size_t *size) {
    GString *text = g_string_new(NULL);
    FILE *file = fopen(path, "rbe");
    bool was_read = file ? read_all(diag, path, most_mib, file, text) : cannot_read(diag, path);
    if (file) fclose(file);
    *size = text->len;
    return g_string_free(text, !was_read);
}
