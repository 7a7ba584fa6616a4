/* Source files are read only to quote them, so one that is missing is no error. */
#include "reports/sources.h"

#include <glib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 256 << 20, MOST_STATEMENT_LINES = 40 };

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

/* Appends the line up to its comment, and returns how many more brackets it opens than it closes. */
static int append_code(GString *code, const char *line, bool is_python) {
    int opened = 0;
    bool in_string = false;
    const char *at = line;
    for (; *at; at++) {
        if (in_string && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && g_str_has_prefix(at, is_python ? "#" : "//"))
            break;
        else if (!in_string)
            opened += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    }
    while (at > line && at[-1] == ' ') at--;
    if (code->len && code->str[code->len - 1] != '(') g_string_append_c(code, ' ');
    g_string_append_len(code, line, at - line);
    return opened;
}

/* A statement goes on while a bracket is open. One that never closes is quoted by its first line. */
const char *source_statement(Sources *sources, const SourceLine *frame) {
    const char *first = source_text(sources, frame->file, frame->line);
    g_autoptr(GString) code = g_string_new(NULL);
    int open = 0;
    for (int more = 0; first && more < MOST_STATEMENT_LINES; more++) {
        const char *line = source_text(sources, frame->file, frame->line + more);
        if (!line) break;
        open += append_code(code, line, g_str_has_suffix(frame->file, ".py"));
        if (open <= 0) return more ? arena_strdup(sources->arena, code->str) : first;
    }
    return first;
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
