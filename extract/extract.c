/* A kernel is run until a run has had all that it needs. One that finds the slice too small, a new flag or too few
 * clusters notes that in the extractor, and is thrown away. */
#include "extract/extract.h"

#include "extract/bulk_data.h"
#include "extract/full_run.h"
#include "extract/machine/awaits.h"
#include "extract/machine/draws.h"
#include "extract/machine/grid.h"
#include "extract/machine/guarded_syncs.h"
#include "extract/machine/memory.h"
#include "extract/machine/paths.h"
#include "extract/omissions.h"
#include "extract/outline.h"
#include "extract/program/purpose.h"
#include "extract/residency.h"
#include "extract/setup.h"
#include "extract/together.h"
#include "skeleton/shortcuts.h"

#include <string.h>

enum { MOST_WARPS = 1 << 22, FEWEST_OUTLINED_CLUSTERS = 4 };

Extractor *extractor_new(Arena *arena, Diag *diag, const PtxModule *module, const PtxFunction *kernel,
                         const Launch *launch, ExtractLimits limits) {
    Loc loc = {module->path, kernel->line, 0};
    uint64_t warps = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2] *
                     ((volume(launch->block) + WARP_SIZE - 1) / WARP_SIZE);
    if (module->address_bits != 64)
        diag_error(diag, loc, "only PTX with .address_size 64 can be checked");
    else if (warps > MOST_WARPS)
        diag_error(diag, loc, "the grid has %lu warps, over the limit of %d", warps, MOST_WARPS);
    Program *program = diag->failed ? NULL : program_decode(arena, diag, module, kernel, launch);
    if (!program) return NULL;
    Extractor *extractor = NEW(arena, Extractor);
    *extractor = (Extractor){.arena = arena,
                             .program = program,
                             .launch = launch,
                             .limits = limits,
                             .registers = launch->registers_are_cap ? 0 : launch->registers};
    if (program->has[I_SETMAXNREG]) extractor->launch_registers = registers_at_launch(extractor);
    terms_init(&extractor->terms, arena);
    extractor->solver = solver_new(&extractor->terms, limits.deadline);
    lay_out_areas(extractor);
    /* The first cluster runs alone, to settle the slice from which the others are chosen. */
    uint32_t clusters = launch_clusters(launch);
    if (clusters >= FEWEST_OUTLINED_CLUSTERS && !launch->members.count) {
        bool *first = NEW_ARRAY(arena, bool, clusters);
        *first = true;
        extractor->chosen = first;
    }
    return extractor;
}

void extractor_take_policies(Extractor *extractor, const Policies *policies) {
    extractor->in_lock_step = is_lock_step(policies, extractor->launch->arch);
    extractor->lanes_scatter = policies->of[ASSUME_LANES_REJOIN] == POLICY_REPORT;
    extractor->lanes_diverge = !extractor->in_lock_step && policies->of[ASSUME_CONVERGED_LANES] == POLICY_REPORT;
}

void extractor_note_uses(Extractor *extractor) { extractor->notes_uses = true; }

void extractor_do_without(Extractor *extractor, unsigned shortcuts) {
    extractor->without |= shortcuts;
    if (shortcuts & SHORTCUT_OUTLINE) extractor->chosen = NULL;
    if (shortcuts & SHORTCUT_SLICE) program_keep_all(extractor->program);
}

void extractor_find_awaited_writes(Extractor *extractor) { extractor->finds_awaited_writes = true; }

void extractor_free(Extractor *extractor) {
    if (extractor) solver_free(extractor->solver);
}

const Intervals *extractor_unknown_reads(const Extractor *extractor) { return &extractor->unknown_reads; }

bool extractor_has_read_awaited(const Extractor *extractor) { return extractor->has_read_awaited; }

bool extractor_has_launch_control(const Extractor *extractor) { return extractor->program->has[I_TRY_CANCEL]; }

bool extractor_has_mbarriers(const Extractor *extractor) { return extractor->program->has[I_MBAR_INIT]; }

bool extractor_splits_in_loop(const Extractor *extractor) { return extractor->splits_in_loop; }

void extractor_limit_rounds(Extractor *extractor, uint64_t most, uint64_t cut) {
    if (extractor->has_long_loop) extractor->chosen_for = 0;
    extractor->most_rounds = most;
    extractor->cut_rounds = cut;
    extractor->has_long_loop = false;
}

void extractor_cut_all_loops(Extractor *extractor, uint64_t rounds) {
    extractor_limit_rounds(extractor, rounds, rounds);
    extractor->cuts_all_loops = true;
    solver_ration(extractor->solver);
}

bool extractor_has_long_loop(const Extractor *extractor) { return extractor->has_long_loop; }

bool extractor_has_grid_control(const Extractor *extractor) { return extractor->program->has[I_GRID_DEPENDENCY]; }

bool extractor_orders_by_flags(const Extractor *extractor) { return orders_by_flags(extractor->program); }

bool extractor_reaches_system(const Extractor *extractor, uint32_t site) {
    return program_reaches_system(extractor->program, site);
}

bool extractor_follows_result(const Extractor *extractor, uint32_t site) {
    const Insn *insn = &extractor->program->insns.at[site];
    return insn->needs_data && insn->form->has_result && purpose_of(extractor->program, site) & PURPOSE_USED;
}

/* Where a larger launch would do more than repeat this one. */
static void find_untried(const Program *program, Arena *arena, Extraction *extraction) {
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *insn = &program->insns.at[pc];
        if (!insn->sliced) continue;
        if (insn->form->effect == EFFECT_BARRIER && block_at(program, pc)->loop != NO_PC)
            VEC_PUSH(arena, extraction->looped_barriers, pc);
        if (names_special(insn, S_CTAID)) VEC_PUSH(arena, extraction->index_readers, pc);
    }
}

/* Lists the sites that would leave an op if they ran, and drops the ops of the polls that were taken back. */
static void tidy(const Program *program, Arena *arena, Skeleton *skeleton) {
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Form *form = program->insns.at[pc].form;
        bool leaves_op = form->opcode != I_WGMMA_FENCE && form->opcode != I_SETMAXNREG && form->opcode != I_CALL;
        leaves_op &= !program->insns.at[pc].is_dropped && !form_says(form, "runtime");
        if (form->effect >= EFFECT_ORDER && leaves_op && !block_at(program, pc)->doomed)
            VEC_PUSH(arena, skeleton->sync_sites, pc);
    }
    VEC_EACH (cta, skeleton->ctas)
        for (Warp *warp = cta->warps; warp < cta->warps + skeleton->warps_per_cta; warp++) {
            size_t kept = 0;
            VEC_EACH (op, warp->ops)
                if (op->lanes) warp->ops.at[kept++] = *op;
            warp->ops.count = kept;
        }
}

/* True if the run must be repeated, with clusters that it left out. */
static bool settle_clusters(const Machine *machine) {
    Extractor *extractor = machine->extractor;
    const bool *before = extractor->chosen;
    if (!before || !is_choice_outdated(extractor)) return false;
    extractor->chosen_for = extractor->program->version;
    if (!extractor->has_long_loop) choose_clusters(extractor);
    if (extractor->has_long_loop) {
        extractor->chosen = before;
        return machine->progress.is_trial_over;
    }
    return machine->progress.is_trial_over || !extractor->chosen ||
           memcmp(before, extractor->chosen, machine->grid.cluster_count * sizeof *before) != 0;
}

static bool needs_another_run(Machine *machine) {
    if (machine->extraction->cut_short) return false;
    if (machine->progress.must_repeat) return true;
    if (machine->extraction->is_void) return false;
    if (settle_dropped_barriers(machine)) return true;
    if (settle_clusters(machine)) return !stops_at_bulk_data(machine);
    return settle_omissions(machine) || settle_residency(machine) || settle_draws(machine);
}

/* A cluster that another stands for counts as started, so the grid never runs it. */
static void leave_out_clusters(const Machine *machine) {
    const bool *chosen = machine->extractor->chosen;
    Skeleton *skeleton = machine->skeleton;
    for (size_t cta = 0; chosen && cta < skeleton->ctas.count; cta++)
        skeleton->ctas.at[cta].started = !chosen[cta / skeleton->cluster_size];
}

bool extractor_run(Extractor *extractor, Arena *arena, Diag *diag, const Choices *choices, Extraction *extraction) {
    for (;;) {
        Arena *run = arena_within(arena);
        Machine machine = new_machine(extractor, run, diag, choices, &full_run_hooks, extraction);
        leave_out_clusters(&machine);
        run_grid(&machine);
        if (diag->failed) return false;
        if (!choices->ends_with_turns) memory_find_stores(&machine);
        if (!needs_another_run(&machine)) {
            if (extractor->has_long_loop) extraction->shortfall = LONG_LOOP;
            tidy(extractor->program, run, extraction->skeleton);
            count_awaited_writes(extractor, extraction->skeleton);
            extraction->skeleton->relied_on |= assumptions_of_slice(extractor->program);
            find_untried(extractor->program, run, extraction);
            if (extractor->launch->members.count) finish_joint_run(&machine);
            return true;
        }
        arena_free(run);
    }
}
