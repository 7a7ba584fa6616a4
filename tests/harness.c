#include "tests/harness.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <sys/wait.h>

static struct {
    Arena *arena;
    Diag *diag;
    const char *folder, *cache;
} current;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void harness_begin(Arena *arena, Diag *diag) {
    current.arena = arena;
    current.diag = diag;
    current.folder = current.cache = NULL;
}

static void remove_folder(const char *folder) {
    if (folder && nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0) perror(folder);
}

void harness_end(void) {
    remove_folder(current.folder);
    remove_folder(current.cache);
}

static void record(bool passed, const char *message, const char *file, int line) {
    CU_assertImplementation(passed, (unsigned)line, message, file, "", CU_FALSE);
}

void abandon_test(const char *reason, const char *file, int line) {
    const char *message = arena_printf(current.arena, "%s %s", reason, current.diag->text);
    CU_assertImplementation(CU_FALSE, (unsigned)line, message, file, "", CU_TRUE);
    abort(); /* CUnit has jumped out of the test */
}

static const char *adopt(char *text) {
    const char *copy = arena_strdup(current.arena, text);
    g_free(text);
    return copy;
}

static void abandon_on(GError *error) {
    if (!error) return;
    const char *reason = arena_strdup(current.arena, error->message);
    g_error_free(error);
    abandon_test(reason, __FILE__, __LINE__);
}

static const char *made_once(const char **known) {
    if (*known) return *known;
    GError *error = NULL;
    char *folder = g_dir_make_tmp("warpspin-test-XXXXXX", &error);
    abandon_on(error);
    return *known = adopt(folder);
}

const char *temp_folder(void) { return made_once(&current.folder); }

const char *temp_path(const char *name) { return arena_printf(current.arena, "%s/%s", temp_folder(), name); }

static void write_text(const char *path, const char *text) {
    GError *error = NULL;
    g_mkdir_with_parents(adopt(g_path_get_dirname(path)), 0777);
    g_file_set_contents(path, text, -1, &error);
    abandon_on(error);
}

const char *temp_file(const char *name, const char *text) {
    const char *path = temp_path(name);
    write_text(path, text);
    return path;
}

const char *read_text(const char *path) {
    GError *error = NULL;
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    abandon_on(error);
    return adopt(text);
}

const char *built_path(const char *name) {
    return adopt(g_canonicalize_filename(arena_printf(current.arena, "%s/%s", BUILD_FOLDER, name), NULL));
}

Ran run_program(const char *const *argv, const char *const *settings) {
    /* Each test starts with an empty cache of its own, and the user's stays as it is. */
    char **environment = g_environ_setenv(g_get_environ(), "XDG_CACHE_HOME", made_once(&current.cache), TRUE);
    for (; settings && *settings; settings++) {
        g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    GError *error = NULL;
    char *out = NULL, *err = NULL;
    int status = 0;
    g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, &status, &error);
    g_strfreev(environment);
    abandon_on(error);
    return (Ran){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), adopt(out), adopt(err)};
}

void assert_text(const char *text, const char *expected, const char *file, int line) {
    bool passed = text && strcmp(text, expected) == 0;
    record(passed, passed ? "" : arena_printf(current.arena, "got \"%s\", not \"%s\"", text ? text : "", expected),
           file, line);
}

void assert_contains(const char *text, const char *part, const char *file, int line) {
    g_autoptr(GRegex) line_break = g_regex_new("\n {4,}", G_REGEX_RAW, 0, NULL);
    g_autofree char *unbroken = text ? g_regex_replace_literal(line_break, text, -1, 0, " ", 0, NULL) : NULL;
    bool passed = text && (strstr(text, part) || strstr(unbroken, part));
    record(passed, passed ? "" : arena_printf(current.arena, "no \"%s\" in \"%.2000s\"", part, text ? text : ""), file,
           line);
}

void assert_number(long long number, long long expected, const char *file, int line) {
    bool passed = number == expected;
    record(passed, passed ? "" : arena_printf(current.arena, "got %lld, not %lld", number, expected), file, line);
}

void assert_golden(const char *text, const char *path, const char *file, int line) {
    if (!text) abandon_test("no text to compare", file, line);
    if (g_strcmp0(g_getenv("WARPSPIN_UPDATE_GOLDEN"), "1") == 0) write_text(path, text);
    const char *golden = read_text(path);
    size_t at = 0, start = 0;
    int golden_line = 1;
    for (; text[at] && text[at] == golden[at]; at++) {
        if (text[at] != '\n') continue;
        start = at + 1;
        golden_line++;
    }
    const char *message = arena_printf(
        current.arena, "%s:%d has \"%.*s\", got \"%.*s\" (WARPSPIN_UPDATE_GOLDEN=1 rewrites it)", path, golden_line,
        (int)strcspn(golden + start, "\n"), golden + start, (int)strcspn(text + start, "\n"), text + start);
    record(text[at] == golden[at], message, file, line);
}
