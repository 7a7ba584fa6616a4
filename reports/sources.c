/* Source files are read only to quote them, so one that is missing is no error. */
#include "reports/sources.h"

#include <glib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 256 << 20 };

/* The PTX chooses the path, so it may name a device or a pipe that never ends. */
static bool is_readable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 && status.st_size <= LARGEST_FILE;
}

static Strings read_lines(Arena *arena, const char *path) {
    Strings lines = {0};
    g_autofree char *contents = NULL;
    if (!is_readable(path) || !g_file_get_contents(path, &contents, NULL, NULL)) return lines;
    size_t byte_order_mark = g_str_has_prefix(contents, "\uFEFF") ? strlen("\uFEFF") : 0;
    char *rest = arena_strdup(arena, contents + byte_order_mark);
    while (rest && *rest) VEC_PUSH(arena, lines, g_strstrip(strsep(&rest, "\n")));
    return lines;
}

static Strings lines_of(Sources *sources, const char *path) {
    if (sources->ptx_path && !g_path_is_absolute(path) && !is_readable(path)) {
        g_autofree char *folder = g_path_get_dirname(sources->ptx_path);
        path = arena_printf(sources->arena, "%s/%s", folder, path);
    }
    uint32_t *slot = map_slot(sources->arena, &sources->index, path, strlen(path));
    if (!*slot) {
        VEC_PUSH(sources->arena, sources->files, read_lines(sources->arena, path));
        *slot = (uint32_t)sources->files.count;
    }
    return sources->files.at[*slot - 1];
}

const char *source_text(Sources *sources, const char *file, int line) {
    if (!file || line < 1) return NULL;
    Strings lines = lines_of(sources, file);
    return (size_t)line <= lines.count ? lines.at[line - 1] : NULL;
}

unsigned source_repeats(Sources *sources, const char *file, int line) {
    Strings lines = lines_of(sources, file);
    unsigned repeats = 0;
    if (line < 1 || (size_t)line > lines.count) return 0;
    for (int i = 0; i < line - 1; i++) repeats += g_str_equal(lines.at[i], lines.at[line - 1]);
    return repeats;
}

#define UNKEPT_SUFFIX " (PTX)"

const char *unkept_name(Arena *arena, const char *origin) { return arena_printf(arena, "%s" UNKEPT_SUFFIX, origin); }

const char *unkept_origin(Arena *arena, const char *ptx_path) {
    if (!ptx_path || !g_str_has_suffix(ptx_path, UNKEPT_SUFFIX)) return NULL;
    return arena_strndup(arena, ptx_path, strlen(ptx_path) - strlen(UNKEPT_SUFFIX));
}

const char *tidy_path(Arena *arena, const char *path) {
    g_autofree char *here = g_get_current_dir();
    g_autofree char *whole = g_canonicalize_filename(path, here);
    size_t length = strlen(here);
    if (g_str_has_prefix(whole, here) && whole[length] == '/') return arena_strdup(arena, whole + length + 1);
    return g_path_is_absolute(path) ? arena_strdup(arena, whole) : path;
}
