#include "base/demangle.h"
#include "extract/machine/machine.h"
#include "launch/contents.h"
#include "launch/occupancy.h"
#include "launch/ptxas.h"
#include "skeleton/shortcuts.h"

#include <string.h>

enum {
    SM_REGISTERS = 65536,
    MOST_REGISTERS = 255,
    REGISTER_UNIT = 8,
    MOST_WARPS = 1 << 22,
    GRID_WORKSPACE_SIZE = 8,
    FEWEST_OUTLINED_CLUSTERS = 4
};

static uint32_t volume(const uint32_t sides[3]) { return sides[0] * sides[1] * sides[2]; }

static Contents holding(Arena *arena, const void *bytes, size_t size) {
    Contents contents = {0};
    VEC_PUSH(arena, contents.extents, (Extent){0, size, bytes ? arena_copy(arena, bytes, size) : NULL});
    return contents;
}

static void add_parameter(Extractor *extractor, size_t index, const Placement *placement) {
    Arena *arena = extractor->arena;
    const Argument *argument = &extractor->launch->arguments.at[index];
    Area area = {arena_printf(arena, "%zu", index), placement->address, placement->size, true, !argument->given,
                 .contents = argument->contents};
    const PtxVariable *variable = placement->variable;
    if (!argument->given && variable->size == 8 && !variable->is_array &&
        (variable->is_pointer || program_is_pointer(extractor->program, placement->address))) {
        uint64_t address = OMITTED_START + (index + 1) * OMITTED_SPAN;
        area.contents = holding(arena, &address, sizeof address);
        VEC_PUSH(arena, extractor->areas, (Area){.name = arena_printf(arena, "arg%zu", index), .address = address});
    }
    VEC_PUSH(arena, extractor->areas, area);
}

/* The host may have written over an initializer, so the launch has the last word. */
static void add_variable(Extractor *extractor, const Placement *placement) {
    Arena *arena = extractor->arena;
    const PtxVariable *variable = placement->variable;
    Area area = {demangle(arena, variable->name),
                 placement->address,
                 placement->size,
                 placement->size != 0,
                 false,
                 .is_variable = true};
    /* What the kernel only reads of a variable is there for the host to set. PTX leaves out an initializer of zeros. */
    if (variable->initial) {
        VEC_PUSH(arena, area.contents.extents, (Extent){0, variable->size, variable->initial});
    } else if (variable->space == PTX_GLOBAL && !variable->is_extern) {
        ByteRanges written = program_written_ranges(extractor->program, placement);
        VEC_EACH (span, written) contents_set(arena, &area.contents, span->offset, span->size, NULL);
    }
    VEC_EACH (relocation, variable->relocations) {
        uint64_t address = relocation->target
                               ? program_place(extractor->program, relocation->target, relocation->target->space) +
                                     (uint64_t)relocation->addend
                               : 0;
        VEC_PUSH(arena, area.contents.extents,
                 (Extent){relocation->offset, sizeof address, arena_copy(arena, &address, sizeof address)});
    }
    VEC_EACH (buffer, extractor->launch->buffers) {
        if (!buffer->symbol || strcmp(buffer->symbol, variable->name) != 0) continue;
        area.contents = buffer->contents;
    }
    VEC_PUSH(arena, extractor->areas, area);
}

static void add_premises(Extractor *extractor, const Area *area) {
    Terms *terms = &extractor->terms;
    VEC_EACH (bounds, area->contents.bounds) {
        Value leaf = term_leaf(terms, T_INPUT, area->address + bounds->offset, bounds->size, 0);
        uint64_t span = (uint64_t)bounds->high - (uint64_t)bounds->low;
        Value distance = truncated(terms, apply_to(terms, T_SUB, leaf, (uint64_t)bounds->low), 8 * bounds->size);
        VEC_PUSH(extractor->arena, extractor->premises, negation(terms, apply(terms, T_ULT, known(span), distance)));
        *map_slot(extractor->arena, &extractor->ranged, KEY(leaf.term)) = 1;
        if (bounds->low >= 0) term_bound(terms, leaf, (uint64_t)bounds->low, (uint64_t)bounds->high);
    }
}

static int by_address(const void *a, const void *b) {
    return COMPARE(((const Area *)a)->address, ((const Area *)b)->address);
}

static unsigned registers_at_launch(const Extractor *extractor);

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
    for (size_t index = 0; index < program->placements.count; index++) {
        const Placement *placement = &program->placements.at[index];
        if (index < kernel->parameters.count)
            add_parameter(extractor, index, placement);
        else if (placement->variable->space != PTX_SHARED)
            add_variable(extractor, placement);
    }
    VEC_EACH (buffer, launch->buffers)
        if (!buffer->symbol)
            VEC_PUSH(
                arena, extractor->areas,
                (Area){buffer->name, buffer->address, buffer->size, buffer->size != 0, .contents = buffer->contents});
    VEC_PUSH(arena, extractor->areas,
             (Area){"the grid barrier", GRID_WORKSPACE, GRID_WORKSPACE_SIZE, true,
                    .contents = holding(arena, NULL, GRID_WORKSPACE_SIZE)});
    VEC_SORT(extractor->areas, by_address);
    VEC_EACH (area, extractor->areas) add_premises(extractor, area);
    /* The first cluster runs alone, to settle the slice from which the others are chosen. */
    uint32_t clusters = volume(launch->grid) / volume(launch->cluster);
    if (clusters >= FEWEST_OUTLINED_CLUSTERS) {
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

void extractor_do_without(Extractor *extractor, unsigned shortcuts) {
    if (shortcuts & SHORTCUT_OUTLINE) extractor->chosen = NULL;
    if (shortcuts & SHORTCUT_SLICE) program_keep_all(extractor->program);
}

void extractor_free(Extractor *extractor) {
    if (extractor) solver_free(extractor->solver);
}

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
static unsigned registers_at_launch(const Extractor *extractor) {
    const Program *program = extractor->program;
    unsigned limit = extractor->launch->registers ?: program->kernel->maxnreg ?: bound_by_directives(program->kernel);
    uint64_t most_asked = 0;
    VEC_EACH (insn, program->insns)
        if (insn->form->opcode == I_SETMAXNREG && has(insn->form, W_inc))
            most_asked = MAX(most_asked, item(insn, 0, 0)->value);
    bool is_stated = extractor->launch->registers && !extractor->launch->registers_are_cap;
    if (!is_stated && most_asked && most_asked < limit) limit = (unsigned)most_asked;
    return (limit + REGISTER_UNIT - 1) / REGISTER_UNIT * REGISTER_UNIT;
}

static CtaNeeds needs_of(const Extractor *extractor, unsigned registers) {
    const Launch *launch = extractor->launch;
    return (CtaNeeds){launch->arch,
                      launch->carveout,
                      volume(launch->block),
                      registers,
                      extractor->program->static_shared + launch->shared,
                      extractor->program->barriers_used};
}

static uint32_t resident_clusters(const Extractor *extractor, unsigned registers) {
    const Launch *launch = extractor->launch;
    CtaNeeds needs = needs_of(extractor, registers);
    uint64_t fit = (uint64_t)launch->sms * occupancy_ctas(&needs) / volume(launch->cluster);
    return (uint32_t)CLAMP(fit, 1, volume(launch->grid) / volume(launch->cluster));
}

static void add_regions(const Extractor *extractor, Arena *arena, Skeleton *skeleton) {
    const Program *program = extractor->program;
    const char *dynamic = NULL;
    if (program->uses_reserved_shared)
        VEC_PUSH(arena, skeleton->regions,
                 (Region){"reserved", SPACE_SHARED, RESERVED_SHARED_START, RESERVED_SHARED_SIZE});
    VEC_EACH (placement, program->placements) {
        if (placement->variable->space != PTX_SHARED) continue;
        const char *name = demangle(arena, placement->variable->name), *scope = g_strrstr(name, "::");
        if (placement->size)
            VEC_PUSH(arena, skeleton->regions,
                     (Region){scope ? scope + 2 : name, SPACE_SHARED, placement->address, placement->size});
        else
            dynamic = scope ? scope + 2 : name;
    }
    if (dynamic)
        VEC_PUSH(arena, skeleton->regions,
                 (Region){dynamic, SPACE_SHARED, program->dynamic_shared_start, extractor->launch->shared});
    VEC_EACH (area, extractor->areas)
        if (area->address >= GLOBAL_START)
            VEC_PUSH(arena, skeleton->regions, (Region){area->name, SPACE_GLOBAL, area->address, area->size});
}

static Skeleton *empty_skeleton(const Extractor *extractor, Arena *arena) {
    const Program *program = extractor->program;
    const Launch *launch = extractor->launch;
    uint32_t threads = volume(launch->block), size = volume(launch->cluster);
    CtaNeeds needs = needs_of(extractor, extractor->registers);
    Skeleton *skeleton = NEW(arena, Skeleton);
    *skeleton = (Skeleton){.kernel = program->kernel->name,
                           .ptx_path = program->module->path,
                           .launch = launch_describe(extractor->arena, launch),
                           .arch = launch->arch,
                           .warps_per_cta = (threads + WARP_SIZE - 1) / WARP_SIZE,
                           .cluster_size = size,
                           .resident_clusters = resident_clusters(extractor, extractor->registers),
                           .ctas_per_sm = MAX(occupancy_ctas(&needs), 1),
                           .shared_bytes = needs.shared,
                           .shared_for_neighbour = launch->arch >= 100 ? occupancy_shared_limit(&needs, 2) : -1,
                           .cooperative = launch->cooperative,
                           .roles = launch->roles,
                           .sites = {program->sites.at, program->sites.count, program->sites.count}};
    add_regions(extractor, arena, skeleton);
    for (uint32_t index = 0; index < volume(launch->grid); index++) {
        Cta cta = {.warps = NEW_ARRAY(arena, Warp, skeleton->warps_per_cta)};
        cluster_position(launch, index / size, index % size, cta.index);
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++)
            cta.warps[warp].lanes = (Lanes)low_bits(MIN(threads - warp * WARP_SIZE, WARP_SIZE));
        VEC_PUSH(arena, skeleton->ctas, cta);
    }
    return skeleton;
}

/* What the code that the slice leaves out is taken to do. */
static uint64_t assumptions_of_slice(const Program *program) {
    uint64_t assumptions = (uint64_t)program->has[I_GRID_DEPENDENCY] << ASSUME_LAUNCH_RUNS_ALONE;
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Insn *insn = &program->insns.at[pc];
        if (insn->form->opcode == I_FOREIGN_RESULT && !form_says(insn->form, "sync"))
            assumptions |= UINT64_C(1) << ASSUME_TEXTURES_UNWRITTEN;
        if (insn->form->opcode == I_BRA && insn->guard.kind && !insn->sliced && !block_at(program, pc)->doomed &&
            can_leave_loop(program, pc))
            assumptions |= UINT64_C(1) << ASSUME_LOOPS_END;
    }
    return assumptions;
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

/* True if the run must be repeated, now that the register count is known. */
static bool settle_residency(Machine *machine) {
    Extractor *extractor = machine->extractor;
    const Program *program = extractor->program;
    unsigned bound = extractor->launch->registers ?: bound_by_directives(program->kernel) ?: register_bound(volume(extractor->launch->block));
    if (!machine->depends_on_residency || extractor->registers ||
        resident_clusters(extractor, bound) == machine->skeleton->resident_clusters)
        return false;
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
                  .time = ++machine->time,
                  .fault.index = skeleton_fault(machine->arena, machine->skeleton, reason)});
    return false;
}

Machine new_machine(Extractor *extractor, Arena *arena, Diag *diag, const Choices *choices, Extraction *extraction) {
    Turns *turns = NEW(arena, Turns);
    bool has_aged_turns = false;
    VEC_EACH (turn, choices->turns) {
        VEC_PUSH(arena, *turns, *turn);
        has_aged_turns |= turn->age != 0;
    }
    if (choices->ends_with_turns) VEC_PUSH(arena, *turns, (Turn){.cta = UINT32_MAX});
    Doubts *doubts = NEW(arena, Doubts);
    *extraction = (Extraction){.skeleton = empty_skeleton(extractor, arena), .doubts = doubts};
    VEC_EACH (premise, extractor->premises) VEC_PUSH(arena, extraction->conditions, *premise);
    VEC_EACH (condition, choices->conditions) VEC_PUSH(arena, extraction->conditions, *condition);
    return (Machine){.extractor = extractor,
                     .program = extractor->program,
                     .launch = extractor->launch,
                     .terms = &extractor->terms,
                     .arena = arena,
                     .diag = diag,
                     .skeleton = extraction->skeleton,
                     .extraction = extraction,
                     .doubts = doubts,
                     .choices = choices,
                     .turns = turns,
                     .has_aged_turns = has_aged_turns,
                     .cluster_count = (uint32_t)extraction->skeleton->ctas.count / extraction->skeleton->cluster_size};
}

/* True if the run must be repeated, with clusters that it left out. */
static bool settle_clusters(const Machine *machine) {
    Extractor *extractor = machine->extractor;
    const bool *before = extractor->chosen;
    if (!before || (extractor->chosen_for == extractor->program->version && !extractor->flags.count)) return false;
    choose_clusters(extractor);
    return machine->is_trial_over || !extractor->chosen ||
           memcmp(before, extractor->chosen, machine->cluster_count * sizeof *before) != 0;
}

bool extractor_run(Extractor *extractor, Arena *arena, Diag *diag, const Choices *choices, Extraction *extraction) {
    for (;;) {
        Arena *run = arena_within(arena);
        Machine machine = new_machine(extractor, run, diag, choices, extraction);
        for (size_t cta = 0; extractor->chosen && cta < machine.skeleton->ctas.count; cta++)
            machine.skeleton->ctas.at[cta].started = !extractor->chosen[cta / machine.skeleton->cluster_size];
        run_grid(&machine);
        if (diag->failed) return false;
        if (extraction->cut_short || (extraction->is_void && !machine.must_repeat) ||
            (!machine.must_repeat && !settle_clusters(&machine) && !settle_residency(&machine))) {
            tidy(extractor->program, run, extraction->skeleton);
            extraction->skeleton->relied_on |= assumptions_of_slice(extractor->program);
            find_untried(extractor->program, run, extraction);
            return true;
        }
        arena_free(run);
    }
}
