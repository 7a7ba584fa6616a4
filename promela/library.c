#include "promela/library.h"

#include "base/embed.h"
#include "base/vec.h"
#include "models/kinds.h"
#include <glib.h>
#include <stdbool.h>
#include <xxhash.h>

/* clang-format off */
#define FILES(X) \
    X(ops, h) X(kinds, h) X(assumptions, h) X(steps, h) X(room, h) X(rules, h) \
    X(rules, inc) X(tables, pml) X(knowledge, pml) X(barriers, pml) X(search, pml) X(verifier, pml) \
    X(messages, h) X(statements, pml) X(sketch, pml) X(warpspin, pml) X(checker, pml) X(program, pml) \
    X(run, pml) X(plan, pml) X(conflicts, pml) X(trail, pml) X(outcomes, pml) X(misuse, pml) \
    X(drafts, pml) X(graph, pml)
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

/* ---- Keeping the library's names out of a sketch's way ---- */

#define AS_FINDING_FIELD(id, name, meaning) name " "

/* The words of Promela and its preprocessor, and those that a sketch or its user shares with the library. */
static const char public_words[] =
    " active assert atomic bit bool break byte c_decl chan d_step do else empty eval false fi for full goto hidden if "
    "in inline int len mtype nempty nfull od of printf proctype run select short skip timeout true typedef unless "
    "unsigned define defined elif endif ifdef ifndef undef VECTORSZ "
    "warp ALL LANE ROOM FULL WARNINGS the_finding inconclusive refused " FINDING_KINDS(AS_FINDING_FIELD);

static void replace_all(GString *text, const char *pattern, GRegexEvalCallback append, void *data) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *result = g_regex_replace_eval(regex, text->str, -1, 0, 0, append, data, NULL);
    g_string_assign(text, result);
}

static gboolean append_step_numbers(const GMatchInfo *mtype, GString *out, void *data) {
    GStrv *steps = data;
    g_autofree char *list = g_match_info_fetch(mtype, 1);
    *steps = g_regex_split_simple(",\\s*", g_strstrip(list), 0, 0);
    for (int index = 0; (*steps)[index]; index++)
        g_string_append_printf(out, "#define %s %d\n", (*steps)[index], index + 1);
    return false;
}

static gboolean append_printf_for_each_step(const GMatchInfo *call, GString *out, void *data) {
    GStrv steps = data;
    g_auto(GStrv) parts = g_match_info_fetch_all(call);
    const char *whole = parts[0], *before = parts[1], *after = parts[2], *number = parts[3];
    g_string_append(out, "if\n");
    for (int index = 0; steps[index]; index++)
        g_string_append_printf(out, "        :: %s == %d -> %s%s%s)\n", number, index + 1, before, steps[index], after);
    g_string_append_printf(out, "        :: else -> %s\n        fi", whole);
    return false;
}

/* An mtype would reserve `read` and `write`, and shift the values of the sketch's own mtype.
 * So steps get plain numbers, and the schedule spells out their names. */
static void replace_mtype(GString *text) {
    g_auto(GStrv) steps = NULL;
    replace_all(text, "\\bmtype = {([^}]*)}\n", append_step_numbers, &steps);
    g_assert(steps);
    replace_all(text, "(printf\\(\".*)%e(.*), (.*)\\)", append_printf_for_each_step, steps);
}

static bool is_private(const char *word, bool is_called) {
    g_autofree char *spaced = g_strdup_printf(" %s ", word), *definition = g_strdup_printf("#define %s(", word);
    bool is_step = is_called && g_ascii_islower(*word) && strstr(statements_pml, definition);
    return !is_step && !strstr(public_words, spaced) && !g_str_has_prefix(word, "WARPSPIN_");
}

static gboolean append_word(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *data) {
    int start, end;
    g_match_info_fetch_pos(match, 0, &start, &end);
    const char *text = g_match_info_get_string(match);
    g_autofree char *word = g_strndup(text + start, (size_t)(end - start));
    g_string_append(out, word);
    if (is_private(word, text[end] == '(')) g_string_append(out, LIBRARY_SUFFIX);
    return false;
}

#define COMMENT_OR_STRING "(?s:/\\*.*?\\*/)|\"(?:\\\\.|[^\"])*\""
/* Not the letter of \n or %d. In A##B, the suffix comes with B. */
#define WORD "(?<![\\w\\\\%])[A-Za-z]\\w*+(?!##)"

static void hide_private_names(GString *text) {
    replace_mtype(text);
    replace_all(text, "(?:" COMMENT_OR_STRING ")(*SKIP)(*FAIL)|" WORD, append_word, NULL);
}

const char *library_text(Arena *arena, const char *name) {
    g_autoptr(GString) whole = g_string_new("");
    bool has_file[LENGTH(files)] = {0};
    append_file(whole, has_file, name, strlen(name));
    if (g_str_equal(name, "sketch.pml")) hide_private_names(whole);
    return arena_strndup(arena, whole->str, whole->len);
}

uint64_t library_hash(void) {
    uint64_t hash = 0;
    for (size_t index = 0; index < LENGTH(files); index++)
        hash = XXH3_64bits_withSeed(files[index].text, strlen(files[index].text), hash);
    return hash;
}
