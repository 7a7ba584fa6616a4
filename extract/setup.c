/* What a run starts from: a skeleton that has CTAs and regions but no ops, and a machine that has run nothing. */
#include "extract/setup.h"

#include "base/demangle.h"
#include "extract/instructions/handlers.h"
#include "extract/machine/grid.h"
#include "extract/machine/script.h"
#include "extract/machine/symbolic.h"
#include "extract/program/record_flow.h"
#include "extract/residency.h"

static void add_regions(const Extractor *extractor, Arena *arena, Skeleton *skeleton) {
    const Program *program = extractor->program;
    const char *dynamic = NULL;
    if (program->uses_reserved_shared)
        VEC_PUSH(arena, skeleton->regions,
                 (Region){"reserved", SPACE_SHARED, RESERVED_SHARED_START, RESERVED_SHARED_SIZE});
    VEC_EACH (placement, program->placements) {
        if (placement->variable->space != PTX_SHARED) continue;
        const char *name = demangle(arena, placement->variable->name);
        const char *scope = g_strrstr(name, "::");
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

static Cta empty_cta(const Launch *launch, Arena *arena, const Skeleton *skeleton, uint32_t index) {
    const LaunchMember *member = launch_member_at(launch, index);
    if (member) return empty_cta(member->launch, arena, skeleton, index - member->first_cta);
    Cta cta = {.warps = NEW_ARRAY(arena, Warp, skeleton->warps_per_cta)};
    cluster_position(launch, index / skeleton->cluster_size, index % skeleton->cluster_size, cta.index);
    uint32_t threads = volume(launch->block);
    for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++) {
        /* A warp that only pads a joint launch exits at once. */
        bool pads = warp * WARP_SIZE >= threads;
        cta.warps[warp].lanes = pads ? ALL_LANES : (Lanes)low_bits(MIN(threads - warp * WARP_SIZE, WARP_SIZE));
    }
    return cta;
}

static Skeleton *empty_skeleton(const Extractor *extractor, Arena *arena) {
    const Program *program = extractor->program;
    const Launch *launch = extractor->launch;
    uint32_t threads = volume(launch->block);
    uint32_t size = volume(launch->cluster);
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
                           .sites = {program->sites.at, program->sites.count, program->sites.count},
                           .flow = program_record_flow(arena, program)};
    skeleton->jumps.at = NEW_ARRAY(arena, Jump, program->sites.count);
    skeleton->jumps.count = program->sites.count;
    add_regions(extractor, arena, skeleton);
    for (uint32_t index = 0; index < volume(launch->grid); index++)
        VEC_PUSH(arena, skeleton->ctas, empty_cta(launch, arena, skeleton, index));
    return skeleton;
}

Machine new_machine(Extractor *extractor, Arena *arena, Diag *diag, const Choices *choices, const Hooks *hooks,
                    Extraction *extraction) {
    Skeleton *skeleton = empty_skeleton(extractor, arena);
    *extraction = (Extraction){.skeleton = skeleton, .symbolic = NEW(arena, SymbolicLog)};
    extraction->symbolic->arena = arena;
    extraction->draws = NEW(arena, DrawLog);
    extraction->draws->arena = arena;
    VEC_EACH (premise, extractor->premises) VEC_PUSH(arena, extraction->conditions, *premise);
    VEC_EACH (condition, choices->conditions) VEC_PUSH(arena, extraction->conditions, *condition);
    return (Machine){.extractor = extractor,
                     .program = extractor->program,
                     .launch = extractor->launch,
                     .terms = &extractor->terms,
                     .arena = arena,
                     .diag = diag,
                     .skeleton = skeleton,
                     .extraction = extraction,
                     .handlers = instruction_handlers,
                     .hooks = hooks,
                     .script = script_new(arena, choices),
                     .grid.cluster_count = (uint32_t)skeleton->ctas.count / skeleton->cluster_size};
}

uint64_t assumptions_of_slice(const Program *program) {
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
