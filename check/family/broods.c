#include "check/family/broods.h"

#include "analysis/footprint.h"
#include "analysis/plan.h"
#include "launch/contents.h"
#include "skeleton/warps.h"
#include <assert.h>

static Child copy_of_child(Arena *arena, const Skeleton *skeleton, const ChildLaunch *launch) {
    Child child = {*launch, skeleton->sites.at[launch->site]};
    child.launch.seen = arena_copy(arena, launch->seen, sizeof *launch->seen * skeleton->warps_per_cta * WARP_SIZE);
    child.launch.arguments = (Arguments){0};
    VEC_EACH (given, launch->arguments) {
        Argument argument = *given;
        argument.contents = (Contents){0};
        VEC_EACH (extent, given->contents.extents)
            contents_set(arena, &argument.contents, extent->offset, extent->size,
                         arena_copy(arena, extent->bytes, extent->size));
        VEC_EACH (bounds, given->contents.bounds) VEC_PUSH(arena, argument.contents.bounds, *bounds);
        VEC_PUSH(arena, child.launch.arguments, argument);
    }
    return child;
}

static bool gives_other_order(const Op *op) {
    bool is_of_cluster = op->kind == OP_BAR_WAIT && op->address == CLUSTER_BARRIER;
    bool is_strong = op->kind == OP_ACCESS && op->scope != SCOPE_WEAK && op->order != ORDER_RELAXED;
    bool is_fence = op->kind == OP_FENCE && op->fence.kind == FENCE_MEMORY;
    return op->kind == OP_FLAG || op->kind == OP_WAIT || op->kind == OP_PROBE || is_of_cluster || is_strong || is_fence;
}

static void add_accesses(Arena *arena, Brood *brood, const Skeleton *skeleton, ParentAccess own, const Op *op) {
    own.time = op->time;
    own.is_certain = !(op->flags & IS_UNCERTAIN);
    /* ptxas takes the bytes of an ld.global.nc for constants, and may move the load. */
    own.may_linger = op->unit != UNIT_THREAD || op->flags & IS_NONCOHERENT;
    const Shape *shape = shape_of(skeleton, op);
    EACH_RUN (run, shape) {
        own.lanes = run->lanes & op->lanes;
        own.bytes = run_bytes(op->address, run);
        if (own.lanes) VEC_PUSH(arena, brood->accesses, own);
    }
}

static void see_ops(Arena *arena, Brood *brood, Extractor *extractor, const Extraction *extraction) {
    const Skeleton *skeleton = extraction->skeleton;
    Map kind_index = {0};
    VEC(const Access *) kinds = {0};
    for (uint32_t cta = 0; cta < skeleton->ctas.count; cta++)
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++)
            VEC_EACH (op, skeleton->ctas.at[cta].warps[warp].ops) {
                brood->has_other_order |= gives_other_order(op);
                if (!is_global_access(op)) continue;
                uint32_t *number = map_slot(arena, &kind_index, KEY(op->site, op->mode));
                if (!*number) {
                    Access kind = access_of_op(extractor, extraction, op);
                    VEC_PUSH(arena, kinds, arena_copy(arena, &kind, sizeof kind));
                    *number = (uint32_t)kinds.count;
                }
                assert(kinds.at && *number <= kinds.count);
                add_accesses(arena, brood, skeleton, (ParentAccess){kinds.at[*number - 1], .cta = cta, .warp = warp},
                             op);
            }
}

static bool see_scenario(void *data, Extractor *extractor, const Extraction *extraction) {
    Nursery *nursery = data;
    Arena *arena = nursery->arena;
    nursery->scenarios++;
    intervals_unite(arena, &nursery->freed, &extraction->children.freed);
    if (!extraction->children.launches.count) return true;
    Value inputs = extractor_inputs_of(extractor, extraction, known(1), known(0));
    Brood brood = {.stores = copy_of_stores(arena, &extraction->stores),
                   .is_real = extractor_witness(extractor, arena, inputs, &(Strings){0}),
                   .needs_no_data = !inputs.term,
                   .has_other_order = nursery->in_lock_step};
    intervals_unite(arena, &brood.freed, &extraction->children.freed);
    VEC_EACH (launch, extraction->children.launches)
        VEC_PUSH(arena, brood.children, copy_of_child(arena, extraction->skeleton, launch));
    see_ops(arena, &brood, extractor, extraction);
    VEC_PUSH(arena, nursery->broods, brood);
    return true;
}

static void start_afresh(void *data, Extractor *extractor) {
    Nursery *nursery = data;
    *nursery = (Nursery){nursery->arena, nursery->kin, .in_lock_step = nursery->in_lock_step};
    extractor_join_family(extractor, nursery->kin);
}

static void see_end(void *data, Extractor *extractor) {
    Nursery *nursery = data;
    nursery->memory = extractor_memory(extractor, nursery->arena);
    nursery->has_grid_control = extractor_has_grid_control(extractor);
}

Observer nursery_observer(Nursery *nursery) {
    return (Observer){start_afresh, see_scenario, see_end, nursery, .needs_every_scenario = true};
}
