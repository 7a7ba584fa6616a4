/* wgmma. Its reads of shared memory last until the wait that covers its group [PTX ISA, wgmma.wait_group]. The
 * registers that it uses meanwhile are watched by machine/holds.c. */
#include "extract/instructions/handlers.h"
#include "extract/instructions/matrices.h"
#include "extract/machine/faults.h"
#include "extract/machine/gather.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"

#include <xxhash.h>

enum { WGMMA_ROWS = 64 };

/* All warps of a warpgroup pass the same descriptors [PTX ISA, Matrix Descriptor Format]. The first to get there sets
 * each. Only a run that follows every warp from its start can count them; a proof compares their hashes. */
static void match_descriptor(Step *step, uint64_t descriptor) {
    const Hooks *hooks = step->machine->hooks;
    RunningWarp *warp = step->warp;
    warp->last_descriptors = XXH3_64bits(KEY(warp->last_descriptors, descriptor));
    if (hooks->give_up || hooks->decide || step->machine->progress.must_repeat || is_guarded(step)) return;
    RunningWarp *first = warp - warp->index % 4;
    if (warp->descriptors_passed == first->descriptors.count)
        VEC_PUSH(warp->cta->arena, first->descriptors, descriptor);
    uint64_t wanted = first->descriptors.at[warp->descriptors_passed++];
    if (descriptor != wanted)
        fault(step, KIND_BARRIER_MISMATCH,
              "the warps of a warpgroup pass different matrix descriptors: 0x%lx and 0x%lx", wanted, descriptor);
}

void run_wgmma(Step *step) {
    if (!gather_whole_warp(step)) return;
    step->warp->last_descriptors = 0;
    const Insn *insn = step->insn;
    const char *columns = form_after(step->form, "m64n");
    unsigned element_bytes = MAX(step->form->types[1].bits / 8, 1);
    unsigned lane = first_lane(step->lanes);
    bool a_in_registers = operand(insn, 1)->count > 1;
    /* A sparse form has its metadata and a selector after the matrices. */
    bool is_sparse = form_says(step->form, "sp");
    unsigned before_transposes = 5 + 2 * is_sparse - a_in_registers;
    if (!columns || strtoul(columns, NULL, 10) > 256) return run_unknown(step);
    for (unsigned index = a_in_registers ? 2 : 1; index <= 2; index++) {
        Matrix matrix = {.is_mn_major = element_bytes == 2 && item(insn, before_transposes + index, 0)->value,
                         .rows = index == 1 ? WGMMA_ROWS : (unsigned)strtoul(columns, NULL, 10),
                         .depth_bytes = depth_of_operand(index == 2, is_sparse),
                         .element_bytes = element_bytes};
        require_one_value(step, index, "a matrix descriptor");
        if (!concrete_operand(step, index, lane, "a matrix descriptor", &matrix.descriptor)) return;
        match_descriptor(step, matrix.descriptor);
        read_matrix(step, (Op){.unit = UNIT_WGMMA, .flags = IS_COLLECTIVE}, step->warp->cta, matrix);
    }
    if (insn->needs_data) write_opaque_results(step);
}

void run_wgmma_fence(Step *step) {
    if (!gather_whole_warp(step)) return;
    step->warp->wgmma_fences++;
    step->warp->wgmma_fenced = true;
}
