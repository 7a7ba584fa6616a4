/* How many clusters run at once depends on the registers of a thread, which the PTX does not say. ptxas is asked only
 * if the answer could matter. */
#include "extract/residency.h"

#include "launch/ptxas.h"

enum { SM_REGISTERS = 65536, MOST_REGISTERS = 255, REGISTER_UNIT = 8 };

/* The most registers that a thread can have, given how many threads must fit. */
static unsigned register_bound(unsigned threads) {
    const unsigned granule = 4 * WARP_SIZE;
    return MIN(SM_REGISTERS / ((threads + granule - 1) / granule * granule) / REGISTER_UNIT * REGISTER_UNIT,
               MOST_REGISTERS);
}

static unsigned bound_by_directives(const PtxFunction *kernel) {
    unsigned threads = MAX(volume(kernel->reqntid), volume(kernel->maxntid));
    return threads ? register_bound((unsigned)MIN((uint64_t)threads * MAX(kernel->minnctapersm, 1), SM_REGISTERS)) : 0;
}

/* ptxas gives a kernel as many registers as its limit allows, but no more than some setmaxnreg asks for. */
unsigned registers_at_launch(const Extractor *extractor) {
    const Program *program = extractor->program;
    unsigned limit = extractor->launch->registers;
    if (!limit) limit = program->kernel->maxnreg;
    if (!limit) limit = bound_by_directives(program->kernel);
    uint64_t most_asked = 0;
    VEC_EACH (insn, program->insns)
        if (insn->form->opcode == I_SETMAXNREG && has(insn->form, W_inc))
            most_asked = MAX(most_asked, item(insn, 0, 0)->value);
    bool is_stated = extractor->launch->registers && !extractor->launch->registers_are_cap;
    if (!is_stated && most_asked && most_asked < limit) limit = (unsigned)most_asked;
    return (limit + REGISTER_UNIT - 1) / REGISTER_UNIT * REGISTER_UNIT;
}

CtaNeeds needs_of(const Extractor *extractor, unsigned registers) {
    const Launch *launch = extractor->launch;
    return (CtaNeeds){launch->arch,
                      launch->carveout,
                      volume(launch->block),
                      registers,
                      extractor->program->static_shared + launch->shared,
                      extractor->program->barriers_used};
}

uint32_t resident_clusters(const Extractor *extractor, unsigned registers) {
    const Launch *launch = extractor->launch;
    /* Launches are joined only if they fit. */
    if (launch->members.count) return launch_clusters(launch);
    CtaNeeds needs = needs_of(extractor, registers);
    uint64_t fit = (uint64_t)launch->sms * occupancy_ctas(&needs) / volume(launch->cluster);
    return (uint32_t)CLAMP(fit, 1, launch_clusters(launch));
}

void extractor_put_off_residency(Extractor *extractor) { extractor->puts_off_ptxas = true; }

bool extractor_take_up_residency(Extractor *extractor) {
    bool has_mattered = extractor->has_put_off_ptxas;
    extractor->puts_off_ptxas = extractor->has_put_off_ptxas = false;
    return has_mattered;
}

bool settle_residency(Machine *machine) {
    Extractor *extractor = machine->extractor;
    const Program *program = extractor->program;
    if (!machine->grid.depends_on_residency || extractor->registers) return false;
    /* The run took registers to be no limit. If the most that there can be are none either, it stands. */
    unsigned bound = extractor->launch->registers;
    if (!bound) bound = bound_by_directives(program->kernel);
    if (!bound) bound = register_bound(volume(extractor->launch->block));
    if (resident_clusters(extractor, bound) == machine->skeleton->resident_clusters) return false;
    /* With fewer resident clusters there would be no more wins than this run has stopped at. */
    extractor->has_put_off_ptxas = extractor->puts_off_ptxas && machine->extraction->shortfall;
    if (extractor->has_put_off_ptxas) return false;
    if (!extractor->asked_ptxas)
        extractor->registers = ptxas_registers(program->module, program->kernel, extractor->launch->arch);
    extractor->asked_ptxas = true;
    if (extractor->registers) return true;
    Warp *warp = machine->skeleton->ctas.at[0].warps;
    Fault reason = {
        .message =
            "how many CTAs run at once depends on the register count, and ptxas cannot be asked; give it with --regs"};
    VEC_PUSH(machine->arena, warp->ops,
             (Op){.kind = OP_STOP,
                  .lanes = warp->lanes,
                  .site = exit_pc(program),
                  .time = ++machine->recording.time,
                  .fault.index = skeleton_fault(machine->arena, machine->skeleton, reason)});
    return false;
}
