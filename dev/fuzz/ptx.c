/* Parses a module, then completes a launch of its first kernels and decodes and slices them. */
#include "dev/fuzz/fuzz.h"
#include "extract/program/program.h"

enum { MOST_KERNELS = 2 };

static void decode(Arena *arena, const PtxModule *module, const PtxFunction *kernel) {
    Diag *diag = NEW(arena, Diag);
    Launch launch = {.carveout = -1, .block = {kernel->reqntid[0] || kernel->maxntid[0] ? 0 : 64, 1, 1}};
    if (launch_complete(arena, diag, &launch, &(LaunchFlags){0}, module, kernel))
        program_decode(arena, diag, module, kernel, &launch);
}

bool fuzz_one(Arena *arena, Diag *diag, const char *bytes, size_t size) {
    const PtxModule *module = ptx_parse(arena, diag, "fuzz.ptx", bytes, size);
    if (!module) return false;
    ptx_find_kernel(NEW(arena, Diag), module, "kernel");
    unsigned kernels = 0;
    VEC_EACH (function, module->functions)
        if ((*function)->is_entry && (*function)->has_body && kernels++ < MOST_KERNELS)
            decode(arena, module, *function);
    return true;
}
