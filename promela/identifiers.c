#include "promela/identifiers.h"

#include "promela/library.h"
#include <glib.h>

enum { LONGEST_NAME = 40 };

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* Those of Promela and its preprocessor that the library does not use, and the counters of loops. */
static const char reserved[] =
    "D_proctype bit c_code c_expr c_state c_track defined empty enabled full get_priority goto in len linux local ltl "
    "nempty never nfull notrace np_ pc_value pid printm priority provided return select set_priority show trace unix "
    "unless unsigned xr xs i j k l m n";

/* Those outside comments and strings. */
static void take_words(Identifiers *identifiers, const char *text) {
    while (*text) {
        size_t length = strspn(text, WORD_CHARACTERS);
        if (length) map_add(identifiers->arena, &identifiers->taken, text, length);
        if (g_str_has_prefix(text, "/*"))
            text = strstr(text, "*/");
        else if (*text == '"')
            text = strchr(text + 1, '"') + 1;
        else
            text += MAX(length, 1);
    }
}

Identifiers identifiers_new(Arena *arena) {
    Identifiers identifiers = {.arena = arena};
    take_words(&identifiers, reserved);
    take_words(&identifiers, library_text(arena, "warpspin.pml"));
    return identifiers;
}

const char *new_identifier(Identifiers *identifiers, const char *wanted) {
    Arena *arena = identifiers->arena;
    size_t length = strlen(wanted);
    const char *stem =
        g_strcanon(arena_strdup(arena, wanted + length - MIN(length, LONGEST_NAME)), WORD_CHARACTERS, '_');
    stem += strspn(stem, "_");
    if (!g_ascii_isalpha(*stem)) stem = arena_printf(arena, "the_%s", stem);
    const char *name = stem;
    for (unsigned number = 2; !map_add(arena, &identifiers->taken, name, strlen(name)); number++)
        name = arena_printf(arena, "%s_%u", stem, number);
    return name;
}

const char *as_comment(Arena *arena, const char *text) {
    return g_strcanon(arena_strdup(arena, text), WORD_CHARACTERS " +-.,:;()<>=/", '_');
}

const char *as_string(Arena *arena, const char *text) {
    g_autoptr(GString) string = g_string_new("\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (g_ascii_isalnum(*at) || strchr("_ +-.,:;()<>=/'", *at))
            g_string_append_c(string, (char)*at);
        else
            g_string_append_printf(string, "\\%03o", *at);
    }
    return arena_printf(arena, "%s\"", string->str);
}
