#include "tests/stock_spin.h"

#include <glib.h>

const char *printed(Arena *arena, const char *input, const char *flags) {
    Ran ran = run_with_flags(arena, "model", input, arena_printf(arena, "%s -o %s", flags, temp_path("model.pml")));
    ASSERT_TEXT(ran.err, "");
    return read_text(temp_path("model.pml"));
}

const char *framed_model(Arena *arena, const char *target, const char *flags, const char *body) {
    return printed(arena, temp_file("k.ptx", framed_ptx(arena, target, flags, "", body)), flags);
}

const char *edited(Arena *arena, const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(regex, text, 0);
    ASSERT_NUMBER(g_strv_length(parts), 2 + (size_t)g_regex_get_capture_count(regex));
    g_autofree char *result = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
    return arena_strdup(arena, result);
}

const char *stock_outcome_with(Arena *arena, const char *text, const char *definition) {
    g_autofree char *tcc = g_find_program_in_path("tcc");
    temp_file("model.pml", text);
    ASSERT_TEXT(IN_FOLDER("spin", definition, "-a", "model.pml").out, "");
    REQUIRE(IN_FOLDER(tcc ? tcc : "gcc", "-w", "-DSAFETY", "-DNOREDUCE", "-o", "pan", "pan.c").status == 0);
    const char *output = IN_FOLDER("./pan", "-E", "-n", "-w16", "-m1000000").out;
    const char *name = strstr(output, "the_finding.");
    if (name) return arena_strndup(arena, name + strlen("the_finding."), strcspn(name, "[") - strlen("the_finding."));
    return strstr(output, ", errors: 0\n") && !strstr(output, "too small") ? "verified" : output;
}

const char *stock_outcome(Arena *arena, const char *text) { return stock_outcome_with(arena, text, "-DSTOCK"); }

void assert_outcome(Arena *arena, const char *text, const char *outcome) {
    ASSERT_TEXT(stock_outcome(arena, text), outcome);
    Ran ran = RUN_WARPSPIN("check", temp_path("model.pml"));
    bool is_error = !g_str_equal(outcome, "verified") && !g_str_equal(outcome, "inconclusive");
    ASSERT_CONTAINS(ran.out, arena_printf(arena, is_error ? "[%s]" : "%s: ", outcome));
    ASSERT_NUMBER(ran.status == 1, is_error);
}
