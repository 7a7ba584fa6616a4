#include "base/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>

/* libiberty's own limit of 1,024 characters is too low for CUTLASS. Its stack grows with the name, and the result can
 * be exponentially longer, so a name past either limit here stays mangled. */
enum { MAX_MANGLED = 20000, MAX_DEMANGLED = 4 << 20 };

typedef struct {
    GString *text;
    jmp_buf too_long;
} Output;

static void append(const char *part, size_t length, void *context) {
    Output *output = context;
    if (output->text->len + length > MAX_DEMANGLED) longjmp(output->too_long, 1); /* the caller holds no memory */
    g_string_append_len(output->text, part, (gssize)length);
}

static bool demangle_into(GString *text, const char *name, int options) {
    if (!g_str_has_prefix(name, "_Z") || strlen(name) > MAX_MANGLED) return false;
    Output output = {.text = text};
    if (setjmp(output.too_long)) return false;
    return cplus_demangle_v3_callback(name, options | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append, &output);
}

const char *demangle(Arena *arena, const char *name) {
    g_autoptr(GString) text = g_string_new(NULL);
    return arena_strdup(arena, demangle_into(text, name, DMGL_PARAMS) ? text->str : name);
}

/* How much of `text` is a name in which brackets open nothing. */
static size_t bracketed_name_length(const char *text) {
    if (g_str_has_prefix(text, "(anonymous namespace)")) return strlen("(anonymous namespace)");
    if (g_str_has_prefix(text, "operator()")) return strlen("operator()");
    return g_str_has_prefix(text, "operator") ? strlen("operator") + strspn(text + strlen("operator"), "<>=-") : 0;
}

const char *demangle_briefly(Arena *arena, const char *name) {
    g_autoptr(GString) full = g_string_new(NULL);
    if (!demangle_into(full, name, 0)) return arena_strdup(arena, name);
    const char *at = full->str;
    /* nvcc's namespace for the names of one translation unit. */
    if (g_str_has_prefix(at, "_INTERNAL_") && strstr(at, "::")) at = strstr(at, "::") + 2;
    g_autoptr(GString) brief = g_string_new(NULL);
    for (int angles = 0, parentheses = 0; *at; at++) {
        bool is_outside = !angles && !parentheses;
        size_t length = is_outside && (at == full->str || at[-1] == ':') ? bracketed_name_length(at) : 0;
        if (length) {
            g_string_append_len(brief, at, (gssize)length);
            at += length - 1;
        } else if (g_str_has_prefix(at, "[abi:") && strchr(at, ']')) {
            at = strchr(at, ']'); /* Numba puts a hash of its options there */
        } else if (*at == '(' || *at == ')') {
            parentheses += *at == '(' ? 1 : -1;
        } else if (!parentheses && (*at == '<' || *at == '>')) {
            angles += *at == '<' ? 1 : -1;
        } else if (is_outside) {
            g_string_append_c(brief, *at);
        }
    }
    return arena_strdup(arena, g_strchomp(brief->str));
}
