#include "cli/advice.h"

#include "base/demangle.h"
#include "reports/wording.h"
#include <glib.h>
#include <inttypes.h>

enum { LONGEST_SIGNATURE = 400, MOST_LISTED = 64, TYPE_COLUMN = 22 };

/* The first instruction from that line on which has a source line, so that the kernel's heading has one too. */
static const SourceLine *source_at(Arena *arena, const PtxModule *module, long ptx_line) {
    const Site *nearest = NULL;
    VEC_EACH (function, module->functions)
        VEC_EACH (instruction, (*function)->body) {
            const Site *site = &instruction->site;
            if (site->ptx_line >= ptx_line && (!nearest || site->ptx_line < nearest->ptx_line) &&
                site_chain(arena, site).own.count)
                nearest = site;
        }
    return nearest ? site_chain(arena, nearest).own.at[0] : NULL;
}

static const char *at_source_line(Arena *arena, const char *text, const PtxModule *module) {
    const char *origin = unkept_origin(arena, module->path);
    if (!origin || !g_str_has_prefix(text, module->path)) return text;
    char *rest;
    long ptx_line = strtol(text + strlen(module->path) + 1, &rest, 10);
    const SourceLine *source = ptx_line > 0 ? source_at(arena, module, ptx_line) : NULL;
    return source ? arena_printf(arena, "%s:%d%s", tidy_path(arena, source->file), source->line, rest) : text;
}

static const char *parameter_line(Arena *arena, size_t index, const PtxVariable *parameter) {
    const char *type = arena_printf(arena, ".%s", parameter->type),
               *flag = arena_printf(arena, "--arg %zu=VALUE", index);
    if (parameter->is_array) {
        type = arena_printf(arena, "a struct of %" PRIu64 " bytes", parameter->size);
        flag = arena_printf(arena, "--arg %zu+OFFSET:TYPE=VALUE for each field", index);
    } else if (parameter->size == sizeof(uint64_t) && *parameter->type != 'f') {
        flag = arena_printf(arena, "%s, or for a pointer --arg %zu=zeros:BYTES or nothing", flag, index);
    }
    return arena_printf(arena, "  %2zu  %-*s %s", index, TYPE_COLUMN, type, flag);
}

static const char *with_parameters(Arena *arena, const char *text, const PtxFunction *kernel) {
    Strings lines = {0};
    VEC_PUSH(arena, lines, text);
    VEC_PUSH(arena, lines,
             arena_printf(arena, "note: the parameters of %s; give those that steer it:",
                          clipped(arena, demangle(arena, kernel->name), LONGEST_SIGNATURE)));
    for (size_t i = 0; i < MIN(kernel->parameters.count, MOST_LISTED); i++)
        VEC_PUSH(arena, lines, parameter_line(arena, i, kernel->parameters.at[i]));
    if (kernel->parameters.count > MOST_LISTED)
        VEC_PUSH(arena, lines, arena_printf(arena, "  and %zu more", kernel->parameters.count - MOST_LISTED));
    return joined(arena, lines, "\n");
}

bool advise(Arena *arena, Diag *diag, const Subject *subject) {
    if (!diag->failed || !subject->kernel) return !diag->failed;
    const char *text = at_source_line(arena, arena_strdup(arena, diag->text), subject->module);
    if (subject->kernel->parameters.count && g_regex_match_simple("--arg |add --(block|shared) ", text, G_REGEX_RAW, 0))
        text = with_parameters(arena, text, subject->kernel);
    g_strlcpy(diag->text, text, sizeof diag->text);
    return false;
}
