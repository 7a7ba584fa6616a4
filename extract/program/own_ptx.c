#include "extract/program/own_ptx.h"

#include <assert.h>
#include <string.h>

const PtxFunction *function_from_text(Arena *arena, const char *signature, const char *body) {
    const char *text =
        arena_printf(arena, ".version 8.0\n.target sm_70\n.address_size 64\n.func %s {\n%s}\n", signature, body);
    const PtxModule *module = ptx_parse(arena, &(Diag){0}, "own", text, strlen(text));
    assert(module);
    return module->functions.at[0];
}
