/* One test for each kernel in tests/kernels/, whose README gives the notation. */
#include "skeleton/assumptions.h"
#include "skeleton/kinds.h"
#include "tests/folded.h"
#include "tests/framed.h"
#include "tests/harness.h"
#include <glib.h>
#include <glob.h>
#include <jansson.h>

#define FOLDER "tests/kernels/"
#define HEADING "\n//// "

/* The first group in the last match of a pattern whose ^ and $ match at each line, or `otherwise`. */
static const char *last_match(Arena *arena, const char *pattern, const char *text, const char *otherwise) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 1);
        otherwise = arena_strdup(arena, found);
    }
    return otherwise;
}

typedef struct {
    const char *name, *text; /* the text includes what the file's kernels have in common */
} Kernel;
typedef VEC(Kernel) Kernels;

static Kernels read_kernels(Arena *arena) {
    Kernels kernels = {0};
    glob_t files = {0};
    glob(FOLDER "*.kernels", 0, NULL, &files);
    for (size_t file = 0; file < files.gl_pathc; file++) {
        g_autofree char *text = NULL;
        if (!g_file_get_contents(files.gl_pathv[file], &text, NULL, NULL)) continue;
        const char *topic = last_match(arena, "(\\w+)\\.kernels$", files.gl_pathv[file], "");
        Strings parts = split(arena, text, HEADING);
        for (size_t index = 1; index < parts.count; index++) {
            const char *part = parts.at[index];
            VEC_PUSH(arena, kernels,
                     (Kernel){arena_printf(arena, "%s.%.*s", topic, (int)strcspn(part, ":"), part),
                              filled(arena, parts.at[0], "\n// kernel\n", arena_printf(arena, "\n//// %s\n", part))});
        }
    }
    globfree(&files);
    return kernels;
}

static bool is_marked(Arena *arena, const char *line, const char *mark, const char *variant) {
    return g_regex_match_simple(arena_printf(arena, "\\S +//.* %s%s( |$)", mark, variant), line, 0, 0);
}

static const char *variant_ptx(Arena *arena, const Kernel *kernel, const char *variant, const char *flags) {
    const char *parts[2] = {"", ""};
    bool outside = false;
    Strings lines = split(arena, kernel->text, "\n");
    VEC_EACH (line, lines) {
        outside |= g_str_equal(*line, "// module");
        bool is_added = is_marked(arena, *line, "\\+", "\\S+") && !is_marked(arena, *line, "\\+!?", variant);
        if (is_added || is_marked(arena, *line, "-", variant)) continue;
        parts[outside] = arena_printf(arena, "%s%s\n", parts[outside], *line);
    }
    const char *target = last_match(arena, "^// target: (.*)", kernel->text, "sm_90a");
    return framed_ptx(arena, target, flags, parts[1], parts[0]);
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static bool has_line(const json_t *places, size_t line) {
    for (size_t index = 0; index < json_array_size(places); index++)
        if ((size_t)json_integer_value(json_object_get(json_array_get(places, index), "ptx_line")) == line) return true;
    return false;
}

static bool has_item(const Strings *items, const char *item) {
    VEC_EACH (other, *items)
        if (g_str_equal(*other, item)) return true;
    return false;
}

/* Small kernels read words that nothing wrote, and have one CTA. That counts only where a check names such a finding.
 */
static bool is_incidental(const char *kind, const char *ptx) {
    return (g_str_equal(kind, "uninitialized_read") || g_str_equal(kind, "launch_too_small")) && !strstr(ptx, kind);
}

/* How the report differs from the outcome, or "". */
static const char *differences(Arena *arena, Ran ran, const char *ptx, const char *variant, const char *outcome) {
    json_auto_t *run = json_loads(ran.out, 0, NULL), *places = json_array();
    if (!run) return arena_printf(arena, " status %d: %s", ran.status, ran.err);
    json_t *findings = json_object_get(run, "findings"), *launch = json_array_get(json_object_get(run, "launches"), 0);
    Strings expected = split(arena, outcome, ", "), found = {0};
    const char *wrong = "";
    bool has_findings = false;
    for (size_t index = 0; index < json_array_size(findings); index++) {
        json_t *finding = json_array_get(findings, index);
        const char *excuse = text_at(finding, "assumption");
        const char *item = arena_printf(arena, "%s %s%s%s", text_at(finding, "severity"), text_at(finding, "kind"),
                                        excuse ? " " : "", excuse ? excuse : "");
        bool is_allowed = has_item(&expected, item) || has_item(&expected, arena_printf(arena, "maybe %s", item));
        if (!is_allowed && is_incidental(text_at(finding, "kind"), ptx)) continue;
        has_findings = true;
        if (!is_allowed && !has_item(&found, item)) wrong = arena_printf(arena, "%s has '%s';", wrong, item);
        VEC_PUSH(arena, found, item);
        json_array_extend(places, json_object_get(finding, "sites"));
        json_array_extend(places, json_object_get(finding, "waiters"));
    }
    json_array_extend(places, json_object_get(launch, "obstacles"));
    VEC_PUSH(arena, found, text_at(run, "verdict"));
    json_t *assumed = json_object_get(launch, "assumptions");
    for (size_t index = 0; index < json_array_size(assumed); index++)
        VEC_PUSH(arena, found, arena_printf(arena, "assumes %s", json_string_value(json_array_get(assumed, index))));
    int status = has_item(&expected, "inconclusive") ? 3 : 0;
    VEC_EACH (item, expected) {
        if (g_str_has_prefix(*item, "maybe ")) continue;
        if (g_str_has_prefix(*item, "error ")) status = 1;
        if (g_str_has_prefix(*item, "says ") ? !strstr(ran.out, *item + strlen("says ")) : !has_item(&found, *item))
            wrong = arena_printf(arena, "%s lacks '%s';", wrong, *item);
    }
    if (ran.status != status) wrong = arena_printf(arena, "%s status %d;", wrong, ran.status);
    Strings lines = split(arena, ptx, "\n");
    size_t culprits = 0;
    for (size_t index = 0; index < lines.count && (status || has_findings); index++) {
        if (!is_marked(arena, lines.at[index], "\\+?!", variant)) continue;
        culprits++;
        if (!has_line(places, index + 1)) wrong = arena_printf(arena, "%s does not name line %zu;", wrong, index + 1);
    }
    if (has_findings && !culprits) wrong = arena_printf(arena, "%s no culprit is marked;", wrong);
    return wrong;
}

static void check_variant(Arena *arena, const Kernel *kernel, const char *line) {
    const char *variant = last_match(arena, "^// (\\w+)", line, ""), *outcome = strstr(line, ": ") + strlen(": ");
    const char *flags = arena_printf(arena, "%s%s", last_match(arena, "^// flags: (.*)", kernel->text, "--block 64"),
                                     last_match(arena, "^// \\w+( .*?): ", line, ""));
    const char *ptx = variant_ptx(arena, kernel, variant, flags);
    const char *path = built_path(arena_printf(arena, FOLDER "%s.%s.ptx", kernel->name, variant));
    g_mkdir_with_parents(built_path(FOLDER), 0777);
    REQUIRE(g_file_set_contents_full(path, ptx, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL));
    /* For tests/cases/models.py. */
    const char *flags_path = built_path(arena_printf(arena, FOLDER "%s.%s.flags", kernel->name, variant));
    REQUIRE(g_file_set_contents_full(flags_path, flags, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL));

    Ran ran = run_with_flags(arena, "check", path, arena_printf(arena, "%s --format json", flags));
    const char *wrong = differences(arena, ran, ptx, variant, outcome);
    ASSERT_TEXT(*wrong ? arena_printf(arena, "%s.%s %s:%s", kernel->name, variant, flags, wrong) : "", "");

#ifndef VERDICTS_ONLY /* `make mutants` has no use for the rest, which no rule affects */
    const Skeleton *skeleton = extracted(arena, NEW(arena, Diag), flags, ptx);
    if (!skeleton) return;
    folded_exactly(arena, skeleton);
    assert_survives_writing(arena, skeleton);
#endif
}

static bool is_check(const char *line) {
    return g_regex_match_simple("^// (?!flags:|target:)[a-z]\\w*( --.*?)?: ", line, 0, 0);
}

/* Test names must outlive the registration. */
static Arena *kernels_arena;
static Kernels kernels;

static void check_current_kernel(Arena *arena, __attribute__((unused)) Diag *diag) {
    VEC_EACH (kernel, kernels) {
        if (!g_str_equal(kernel->name, CU_get_current_test()->pName)) continue;
        if (!strstr(kernel->text, "\n// good: ")) check_variant(arena, kernel, "// good: verified");
        Strings lines = split(arena, kernel->text, "\n");
        VEC_EACH (line, lines)
            if (is_check(*line)) check_variant(arena, kernel, *line);
    }
}

__attribute__((constructor)) static void register_kernels(void) {
    kernels = read_kernels(kernels_arena = arena_new());
    VEC_EACH (kernel, kernels) test_register(__FILE__, kernel->name, check_current_kernel);
}

/* `what`, if some check of some kernel matches the pattern. */
static const char *if_expected(const char *pattern, const char *what) {
    VEC_EACH (kernel, kernels)
        if (g_regex_match_simple(pattern, kernel->text, G_REGEX_MULTILINE, 0)) return what;
    return "no kernel";
}

TEST(every_kind_of_finding_has_a_kernel) {
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) {
        const char *name = kind_name(kind);
        ASSERT_TEXT(if_expected(arena_printf(arena, "^// .*(error|warning) %s\\b", name), name), name);
    }
}

TEST(every_assumption_has_a_kernel_by_default_and_overridden) {
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++) {
        /* These need several launches, which tests/workload_test.c has. */
        if (assumption == ASSUME_STREAMS_OVERLAP || assumption == ASSUME_LAUNCHES_END_IN_ORDER) continue;
        const char *name = assumption_info(assumption)->name;
        ASSERT_TEXT(if_expected(arena_printf(arena, "^// \\w+: .*(assumes|warning \\w+|error \\w+) %s", name), name),
                    name);
        ASSERT_TEXT(if_expected(arena_printf(arena, "^// \\w+ --((no-)?assume %s|strict: .*%s)", name, name), name),
                    name);
    }
}
