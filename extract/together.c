/* A skeleton has one device, and its widest scope reaches all of it. Where the grid stands for launches on several
 * devices, .sys keeps that scope. An operation of .gpu scope that is meant for another device does not reach it
 * [PTX ISA, Scope], so it gets the next narrower one. */
#include "extract/together.h"

#include "base/intervals.h"
#include "skeleton/warps.h"

static const LaunchMember *member_of(const Machine *machine, uint32_t cta) {
    return launch_member_at(machine->launch, cta);
}

static bool has_gpu_scope(const Machine *machine, const Op *op) {
    return op->scope == SCOPE_GPU && !program_reaches_system(machine->program, op->site);
}

static bool is_global_flag(const Op *op) { return op->kind == OP_FLAG && op->space == SPACE_GLOBAL; }
static bool is_global_access(const Op *op) { return op->kind == OP_ACCESS && op->space == SPACE_GLOBAL; }
static bool is_memory_fence(const Op *op) { return op->kind == OP_FENCE && op->fence.kind == FENCE_MEMORY; }

static Intervals bytes_of(Arena *arena, const Skeleton *skeleton, const Op *op) {
    Intervals bytes = {0};
    if (op->kind == OP_FLAG) {
        intervals_add(arena, &bytes, interval_at(op->address, (uint64_t)op->flag.bytes));
        return bytes;
    }
    const Shape *shape = &skeleton->shapes.at[op->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
        if (run->lanes & op->lanes)
            intervals_add(arena, &bytes, interval_at(op->address + (uint64_t)run->offset, run->length));
    intervals_tidy(&bytes);
    return bytes;
}

/* The bytes of the flags and atomics that more than one device uses. */
static Intervals find_crossings(const Machine *machine) {
    Arena *arena = machine->arena;
    const Launch *launch = machine->launch;
    Intervals *used = NEW_ARRAY(arena, Intervals, launch->members.count);
    EACH_OP (op, cta, machine->skeleton) {
        if (!is_global_flag(op) && !(is_global_access(op) && op->mode == MODE_UPDATE)) continue;
        Intervals bytes = bytes_of(arena, machine->skeleton, op);
        VEC_EACH (interval, bytes) intervals_add(arena, &used[member_of(machine, cta) - launch->members.at], *interval);
    }
    Intervals crossings = {0};
    for (size_t second = 0; second < launch->members.count; second++) {
        intervals_tidy(&used[second]);
        for (size_t first = 0; first < second; first++) {
            if (launch->members.at[first].device == launch->members.at[second].device) continue;
            Intervals common = intervals_common(arena, &used[first], &used[second]);
            intervals_unite(arena, &crossings, &common);
        }
    }
    return crossings;
}

static bool crosses(const Machine *machine, const Intervals *crossings, const Op *op) {
    if (!is_global_flag(op) && !is_global_access(op)) return false;
    Intervals bytes = bytes_of(machine->arena, machine->skeleton, op);
    return intervals_meet(&bytes, crossings);
}

/* Whether a flag's access releases or acquires with no help from a fence of .gpu scope: by its own order, or by the
 * warp's nearest fence on that side. */
static bool needs_no_gpu_fence(const Machine *machine, const Warp *warp, const Op *flag) {
    bool writes = flag->mode != MODE_READ;
    if (flag->order & (writes ? ORDER_RELEASE : ORDER_ACQUIRE)) return true;
    ptrdiff_t direction = writes ? -1 : 1;
    for (ptrdiff_t index = flag - warp->ops.at; index >= 0 && index < (ptrdiff_t)warp->ops.count; index += direction) {
        const Op *op = &warp->ops.at[index];
        if (is_memory_fence(op) && op->scope == SCOPE_GPU) return !has_gpu_scope(machine, op);
    }
    return !writes;
}

/* A fence has no address, so the flags of its CTA tell whom it is meant for. */
static void narrow_cta(Machine *machine, const Intervals *crossings, const Cta *cta) {
    const Warp *end = cta->warps + machine->skeleton->warps_per_cta;
    bool has_local_flag = false;
    bool leans_on_fence = false;
    for (const Warp *warp = cta->warps; warp < end; warp++)
        VEC_EACH (op, warp->ops) {
            if (!is_global_flag(op) || program_is_gate(machine->program, op->site)) continue;
            if (crosses(machine, crossings, op))
                leans_on_fence |= !needs_no_gpu_fence(machine, warp, op);
            else
                has_local_flag = true;
        }
    for (const Warp *warp = cta->warps; warp < end; warp++)
        VEC_EACH (op, warp->ops) {
            if (!has_gpu_scope(machine, op)) continue;
            if (crosses(machine, crossings, op) || (is_memory_fence(op) && !has_local_flag))
                op->scope = SCOPE_CLUSTER;
            else if (is_memory_fence(op) && leans_on_fence)
                machine->extraction->shortfall = "a fence of .gpu scope may be meant for a flag of its own device or "
                                                 "for one of another, which the model cannot tell apart";
        }
}

/* The read-only cache starts empty in each launch, so it is stale only for what is written while that one runs. */
static void forget_caches(Machine *machine) {
    Arena *arena = machine->arena;
    const Launch *launch = machine->launch;
    Intervals *written = NEW_ARRAY(arena, Intervals, launch->members.count);
    EACH_OP (op, cta, machine->skeleton) {
        if (!is_global_access(op) || op->mode == MODE_READ) continue;
        Intervals bytes = bytes_of(arena, machine->skeleton, op);
        VEC_EACH (interval, bytes)
            intervals_add(arena, &written[member_of(machine, cta) - launch->members.at], *interval);
    }
    for (size_t member = 0; member < launch->members.count; member++) intervals_tidy(&written[member]);
    EACH_OP (op, cta, machine->skeleton) {
        if (!is_global_access(op) || !(op->flags & IS_NONCOHERENT)) continue;
        const LaunchMember *reader = member_of(machine, cta);
        Intervals bytes = bytes_of(arena, machine->skeleton, op);
        bool may_be_stale = false;
        for (size_t writer = 0; writer < launch->members.count; writer++)
            may_be_stale |= !(reader->starts_after >> writer & 1) && intervals_meet(&bytes, &written[writer]);
        if (!may_be_stale) op->flags &= ~IS_NONCOHERENT;
    }
}

static const char *what_cannot_be_joined(const Machine *machine) {
    const bool *has = machine->program->has;
    if (has[I_TRY_CANCEL] || has[I_SETMAXNREG] || has[I_TMEM_ALLOC])
        return "launches that run together cannot be checked if they use launch control, setmaxnreg or tensor memory";
    bool copies = has[I_BULK_COPY] || has[I_BULK_REDUCE] || has[I_TENSOR_COPY] || has[I_TENSOR_REDUCE];
    VEC_EACH (member, machine->launch->members)
        if (copies && (member->starts_after || member->waits_for))
            return "launches that run together cannot be checked if some follow others and they use bulk copies";
    return NULL;
}

void finish_joint_run(Machine *machine) {
    Extraction *extraction = machine->extraction;
    if (!extraction->cut_short) extraction->cut_short = what_cannot_be_joined(machine);
    if (extraction->cut_short) return;
    forget_caches(machine);
    Intervals crossings = find_crossings(machine);
    if (!crossings.count) return;
    VEC_EACH (cta, machine->skeleton->ctas) narrow_cta(machine, &crossings, cta);
}
