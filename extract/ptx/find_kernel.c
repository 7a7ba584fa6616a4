/* Choosing a kernel by the name that a person typed. */
#include "base/demangle.h"
#include "extract/ptx/module.h"
#include <glib.h>

enum { MAX_LISTED = 20, MAX_LISTED_LENGTH = 300 };

/* From the worst to the best. */
typedef enum { MATCH_NONE, MATCH_PART, MATCH_BRIEF_NAME, MATCH_WHOLE } Match;

typedef VEC(const PtxFunction *) Kernels;

static Match match(Arena *arena, const PtxFunction *kernel, const char *wanted) {
    /* CUB adds a kernel of its own to every file that includes it. */
    if (!wanted)
        return g_pattern_match_simple("*cub*::EmptyKernel<*", demangle(arena, kernel->name)) ? MATCH_PART : MATCH_WHOLE;
    if (strcmp(kernel->name, wanted) == 0) return MATCH_WHOLE;
    const char *readable = demangle(arena, kernel->name);
    if (strcmp(readable, wanted) == 0) return MATCH_WHOLE;
    if (strcmp(demangle_briefly(arena, kernel->name), wanted) == 0) return MATCH_BRIEF_NAME;
    return strstr(kernel->name, wanted) || strstr(readable, wanted) ? MATCH_PART : MATCH_NONE;
}

static const char *list(Arena *arena, Kernels kernels) {
    const char *text = "";
    for (size_t index = 0; index < kernels.count && index < MAX_LISTED; index++) {
        const char *name = demangle(arena, kernels.at[index]->name);
        int line = kernels.at[index]->line;
        const char *place = line ? arena_printf(arena, "line %d: ", line) : "";
        text = arena_printf(arena, "%s\n  %s%.*s%s", text, place, MAX_LISTED_LENGTH, name,
                            strlen(name) > MAX_LISTED_LENGTH ? "..." : "");
    }
    return kernels.count > MAX_LISTED ? arena_printf(arena, "%s\n  and %zu more", text, kernels.count - MAX_LISTED)
                                      : text;
}

const PtxFunction *ptx_find_kernel(Diag *diag, const PtxModule *module, const char *wanted) {
    Arena *arena = arena_new();
    Kernels closest = {0}; /* all of them, while none matches */
    Match best = MATCH_NONE;
    VEC_EACH (function, module->functions) {
        if (!(*function)->is_entry || !(*function)->has_body) continue;
        Match quality = match(arena, *function, wanted);
        if (quality < best) continue;
        if (quality > best) closest.count = 0;
        best = quality;
        VEC_PUSH(arena, closest, *function);
    }
    const PtxFunction *kernel = NULL;
    Loc loc = {.file = module->path};
    if (!closest.count)
        diag_error(diag, loc, "the PTX has no kernel (.entry)");
    else if (best == MATCH_NONE)
        diag_error(diag, loc, "no kernel's name contains '%s'; the kernels are:%s", wanted, list(arena, closest));
    else if (closest.count == 1)
        kernel = closest.at[0];
    else if (wanted)
        diag_error(diag, loc, "'%s' fits %zu kernels; give --kernel a part that only one has:%s", wanted, closest.count,
                   list(arena, closest));
    else
        diag_error(diag, loc, "the PTX has %zu kernels; choose one with --kernel and a part of its name:%s",
                   closest.count, list(arena, closest));
    arena_free(arena);
    return kernel;
}
