#include "promela/library.h"

#include "base/embed.h"
#include "base/vec.h"
#include <glib.h>
#include <stdbool.h>
#include <xxhash.h>

/* clang-format off */
#define FILES(X) \
    X(ops, h) X(kinds, h) X(assumptions, h) X(steps, h) X(room, h) X(rules, h) \
    X(rules, inc) X(tables, pml) X(knowledge, pml) X(barriers, pml) X(search, pml) X(verifier, pml) \
    X(messages, h) X(statements, pml) X(sketch, pml) X(warpspin, pml) X(checker, pml) X(program, pml) \
    X(run, pml) X(plan, pml) X(conflicts, pml) X(trail, pml) X(outcomes, pml)
/* clang-format on */

#define AS_EMBEDDED(stem, extension) EMBED(stem##_##extension, "models/" #stem "." #extension);
FILES(AS_EMBEDDED)

#define AS_ROW(stem, extension) {#stem "." #extension, stem##_##extension},
static const struct { const char *name, *text; } files[] = {FILES(AS_ROW)};

#define INCLUDE "\n#include \""

static void append_file(GString *whole, bool *has_file, const char *name, size_t length) {
    size_t index = 0;
    while (strlen(files[index].name) != length || strncmp(files[index].name, name, length) != 0) {
        index++;
        g_assert(index < LENGTH(files));
    }
    if (has_file[index]) return;
    has_file[index] = true;
    const char *text = files[index].text;
    for (const char *include; (include = strstr(text, INCLUDE));) {
        const char *included = include + strlen(INCLUDE);
        g_string_append_len(whole, text, include + 1 - text);
        append_file(whole, has_file, included, strcspn(included, "\""));
        text = strchr(included, '\n');
    }
    g_string_append(whole, text);
}

const char *library_text(Arena *arena, const char *name) {
    g_autoptr(GString) whole = g_string_new("");
    bool has_file[LENGTH(files)] = {0};
    append_file(whole, has_file, name, strlen(name));
    return arena_strndup(arena, whole->str, whole->len);
}

uint64_t library_hash(void) {
    uint64_t hash = 0;
    for (size_t index = 0; index < LENGTH(files); index++)
        hash = XXH3_64bits_withSeed(files[index].text, strlen(files[index].text), hash);
    return hash;
}
