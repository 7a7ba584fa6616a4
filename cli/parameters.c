#include "cli/parameters.h"

#include "base/demangle.h"
#include "reports/wording.h"
#include <glib.h>

/* How far above its first instruction a kernel's heading is looked for, and how long that may be. */
enum { FARTHEST_HEADING = 400 };
enum { MOST_VALUES_IN_CAUSE = 2 };

/* The first line of the kernel's own body that has an instruction, or NULL. */
static const SourceLine *first_line_of(const PtxFunction *kernel) {
    const SourceLine *first = NULL;
    VEC_EACH (instruction, kernel->body) {
        const SourceLine *frame = instruction->site.source;
        while (frame && frame->caller) frame = frame->caller;
        if (frame && frame->file && frame->line > 0 && (!first || frame->line < first->line)) first = frame;
    }
    return first;
}

/* The declarations between the brackets that `text` starts with. None if they never close. */
static Strings split_declarations(Arena *arena, const char *text) {
    Strings declarations = {0};
    int depth = 0;
    const char *start = text + 1;
    for (const char *at = text; *at; at++) {
        depth += (strchr("(<[", *at) != NULL) - (strchr(")>]", *at) != NULL);
        if (depth > 1 || (depth == 1 && *at != ',')) continue;
        VEC_PUSH(arena, declarations, arena_strndup(arena, start, (size_t)(at - start)));
        start = at + 1;
        if (!depth) return declarations;
    }
    return (Strings){0};
}

/* One for each parameter, or none. A macro or a pack could shift them, so the counts must agree. Triton drops some
 * parameters and adds others, so its source proves nothing. */
static Strings declarations_of(Arena *arena, const Subject *subject) {
    const SourceLine *first = first_line_of(subject->kernel);
    if (!first || g_str_has_suffix(first->file, ".py")) return (Strings){0};
    const char *name = demangle_briefly(arena, subject->kernel->name);
    if (strrchr(name, ':')) name = strrchr(name, ':') + 1;
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autoptr(GRegex) heading =
        g_regex_new(arena_printf(arena, "^[^/]*?\\b%s\\s*(?=\\()", escaped), G_REGEX_RAW, 0, NULL);
    Sources sources = {.arena = arena, .ptx_path = subject->module->path};
    for (int line = first->line; line > MAX(first->line - FARTHEST_HEADING, 0); line--) {
        const char *text = source_statement(&sources, &(SourceLine){first->file, .line = line});
        g_autoptr(GMatchInfo) match = NULL;
        int end;
        if (!text || !g_regex_match(heading, text, 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &end))
            continue;
        Strings declarations = split_declarations(arena, text + end);
        bool has_macros = strchr(text + end, '#') != NULL;
        return declarations.count == subject->kernel->parameters.count && !has_macros ? declarations : (Strings){0};
    }
    return (Strings){0};
}

/* The first group of the pattern, or "". */
static const char *group_in(Arena *arena, const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *group = g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return arena_strdup(arena, group ? group : "");
}

/* It follows a type, and may be followed by bounds, a default or a comment. */
static const char *declared_name(Arena *arena, const char *declaration) {
    return group_in(arena, "^[^=]*?[\\w>*&/]\\s*\\b([A-Za-z_]\\w*)\\s*(\\[.*|=.*|/\\*.*\\*/\\s*)?$", declaration);
}

static Strings names_of(Arena *arena, const Subject *subject) {
    Strings declarations = declarations_of(arena, subject);
    Strings names = {0};
    VEC_EACH (declaration, declarations) VEC_PUSH(arena, names, declared_name(arena, *declaration));
    if (!names.count)
        VEC_EACH (parameter, subject->kernel->parameters) VEC_PUSH(arena, names, (*parameter)->name);
    return names;
}

static bool resolve(Arena *arena, Diag *diag, const Subject *subject, LaunchFlag *flag) {
    size_t length = strcspn(flag->value, "+:=");
    const char *typed = arena_strndup(arena, flag->value, length);
    Strings names = names_of(arena, subject);
    VEC_EACH (name, names) {
        if (!g_str_equal(*name, typed)) continue;
        flag->value = arena_printf(arena, "%td%s", name - names.at, flag->value + length);
        return true;
    }
    if (!names.count) return diag_error(diag, NOWHERE, "--arg %s: the kernel has no parameters", flag->value);
    return diag_error(diag, NOWHERE, "--arg %s: the kernel's parameters are numbered 0 to %zu, and named %s",
                      flag->value, names.count - 1, joined(arena, names, ", "));
}

bool resolve_parameter_names(Arena *arena, Diag *diag, const Subject *subject, LaunchFlags flags,
                             LaunchFlags *resolved) {
    *resolved = (LaunchFlags){0};
    VEC_EACH (flag, flags) {
        VEC_PUSH(arena, *resolved, *flag);
        bool has_name = g_str_equal(flag->name, "arg") && (g_ascii_isalpha(*flag->value) || *flag->value == '_');
        if (has_name && !resolve(arena, diag, subject, &VEC_LAST(*resolved))) return false;
    }
    return true;
}

/* The size of what a declaration points at, or 0 if that is no plain number. */
static uint64_t element_size(const char *declaration) {
    static const char *const types[] = {[1] = "char|bool|u?int8_t",
                                        [2] = "short|half|u?int16_t",
                                        [4] = "int|unsigned|float|u?int32_t",
                                        [8] = "long|double|size_t|u?int64_t"};
    static const uint64_t by_priority[] = {8, 1, 2, 4}; /* "unsigned long" is no "unsigned" */
    if (strchr(declaration, '<') || strchr(declaration, '*') != strrchr(declaration, '*')) return 0;
    for (size_t i = 0; i < LENGTH(by_priority); i++) {
        g_autofree char *pattern = g_strdup_printf("\\b(%s)\\b.*\\*", types[by_priority[i]]);
        if (g_regex_match_simple(pattern, declaration, G_REGEX_RAW, 0)) return by_priority[i];
    }
    return 0;
}

/* "enabled[1]" for "arg0+4 (4 bytes) = 0"; only "enabled" if that is no whole element; or NULL. */
static const char *element_name(Arena *arena, Strings declarations, const char *input) {
    const char *index = group_in(arena, "^arg(\\d+)[+ ]", input);
    if (!*index || strtoul(index, NULL, 10) >= declarations.count) return NULL;
    const char *declaration = declarations.at[strtoul(index, NULL, 10)];
    const char *name = declared_name(arena, declaration);
    if (!*name || !strchr(declaration, '*')) return NULL;
    uint64_t offset = strtoull(group_in(arena, "^arg\\d+\\+(\\d+)", input), NULL, 10);
    uint64_t bytes = strtoull(group_in(arena, "\\((\\d+) byte", input), NULL, 10);
    bool is_element = bytes && bytes == element_size(declaration) && offset % bytes == 0;
    return is_element ? arena_printf(arena, "%s[%lu]", name, offset / bytes) : name;
}

static void name_inputs_of(Arena *arena, Strings declarations, Finding *finding) {
    Strings values = {0};
    VEC_EACH (input, finding->inputs) {
        const char *name = element_name(arena, declarations, *input);
        if (!name) continue;
        bool is_element = strchr(name, '[');
        if (is_element)
            VEC_PUSH(arena, values, arena_printf(arena, "%s is %s", name, group_in(arena, "= (\\d+)", *input)));
        *input = arena_printf(arena, "%s, which %s %s", *input, is_element ? "is" : "lies in", name);
    }
    bool is_whole_input = values.count == finding->inputs.count && values.count <= MOST_VALUES_IN_CAUSE;
    if (!finding->causes.count || !is_whole_input) return;
    FindingSite *cause = finding->causes.at;
    cause->what = arena_printf(arena, "%s, when %s", cause->what, joined(arena, values, " and "));
}

void name_inputs(Arena *arena, const Subject *subject, Report *report) {
    VEC_EACH (finding, report->findings)
        if (finding->inputs.count) name_inputs_of(arena, declarations_of(arena, subject), finding);
}
