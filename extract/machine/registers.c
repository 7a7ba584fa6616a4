/* Reading and writing operands. A register that is the same in all lanes is kept once. */
#include "extract/machine/registers.h"

#include "launch/device.h"

static uint64_t thread_coordinate(const Launch *launch, uint32_t thread, uint64_t axis) {
    for (uint64_t lower = 0; lower < axis; lower++) thread /= launch->block[lower];
    return thread % launch->block[axis];
}

/* Cooperative groups find their grid barrier through %envreg1 and %envreg2. */
static uint64_t grid_workspace(const Step *step) { return step->machine->launch->cooperative ? GRID_WORKSPACE : 0; }

/* All CTAs of a joint launch have as many warps as the largest. Those that a member lacks belong to none. */
static uint64_t member_index(const Step *step) {
    const Launch *joint = step->machine->launch;
    const LaunchMember *member = launch_member_at(joint, step->warp->cta->index);
    bool exists = step->warp->index * WARP_SIZE < volume(member->launch->block);
    return exists ? (uint64_t)(member - joint->members.at) : joint->members.count;
}

/* The total is in the device's unit of allocation. The aggregate is not, and has the reserved bytes too (seen on an
 * H100). */
static Value shared_size(const Step *step, const Launch *launch, bool with_reserved) {
    const Device *device = device_at_least(launch->arch);
    /* The members of a joint launch have their variables laid out together. */
    if (!device || step->machine->launch->members.count)
        return term_leaf(step->terms, T_OPAQUE, step->pc, 8, TAINT_UNMODELLED);
    uint64_t size = (uint64_t)step->machine->program->padded_static_shared + launch->shared;
    if (with_reserved) return known(size + device->reserved_shared);
    return known((size + device->shared_unit - 1) / device->shared_unit * device->shared_unit);
}

static Value cluster_index(const Step *step, const Launch *launch, uint64_t axis) {
    const Value *any = step->machine->grid.any_cluster;
    return any ? any[axis] : known(step->warp->cta->record->index[axis] / launch->cluster[axis]);
}

static Value cta_index(const Step *step, const Launch *launch, uint64_t axis) {
    Value first = apply_to(step->terms, T_MUL, cluster_index(step, launch, axis), launch->cluster[axis]);
    return apply_to(step->terms, T_ADD, first, step->warp->cta->record->index[axis] % launch->cluster[axis]);
}

Value read_special(const Step *step, const Arg *arg, unsigned lane) {
    const RunningCta *cta = step->warp->cta;
    const Launch *launch = launch_seen_by(step->machine->launch, cta->index);
    const uint32_t *grid = launch->whole_grid ? launch->whole_grid : launch->grid;
    uint64_t axis = arg->value;
    if (arg->kind == ARG_SINK) return known(0);
    if (arg->kind == ARG_SHARED) return known(arg->value + ((uint64_t)cta->rank << RANK_SHIFT));
    switch ((Special)arg->reg) {
    case S_TID: return known(thread_coordinate(launch, step->warp->index * WARP_SIZE + lane, axis));
    case S_LANEID: return known(lane);
    case S_LANEMASK_EQ: return known(LANE_BIT(lane));
    case S_LANEMASK_LT: return known(low_bits(lane));
    case S_LANEMASK_LE: return known(low_bits(lane + 1));
    case S_LANEMASK_GT: return known((Lanes)~low_bits(lane + 1));
    case S_LANEMASK_GE: return known((Lanes)~low_bits(lane));
    case S_NTID: return known(launch->block[axis]);
    case S_CTAID: return cta_index(step, launch, axis);
    case S_NCTAID: return known(grid[axis]);
    case S_WARPID: return known(step->warp->index);
    case S_CLUSTERID: return cluster_index(step, launch, axis);
    case S_NCLUSTERID: return known(grid[axis] / launch->cluster[axis]);
    case S_CLUSTER_CTAID: return known(cta->record->index[axis] % launch->cluster[axis]);
    case S_CLUSTER_NCTAID: return known(launch->cluster[axis]);
    case S_CLUSTER_CTARANK: return known(cta->rank);
    case S_CLUSTER_NCTARANK: return known(step->machine->skeleton->cluster_size);
    case S_IS_EXPLICIT_CLUSTER: return known(launch->explicit_cluster || step->machine->skeleton->cluster_size > 1);
    case S_NSMID: return known(launch->sms);
    case S_DYNAMIC_SMEM_SIZE: return known(launch->shared);
    case S_TOTAL_SMEM_SIZE: return shared_size(step, launch, false);
    case S_AGGR_SMEM_SIZE: return shared_size(step, launch, true);
    case S_ENVREG1: return known(grid_workspace(step) >> 32);
    case S_ENVREG2: return known((uint32_t)grid_workspace(step));
    case S_RESERVED_SMEM: return known(RESERVED_SHARED_START + ((uint64_t)cta->rank << RANK_SHIFT));
    case S_MEMBER: return known(member_index(step));
    case S_CLOCK:
    case S_CLOCK64:
    case S_GLOBALTIMER: return opaque_value(step, 8, TAINT_OPAQUE);
    default: return term_leaf(step->terms, T_OPAQUE, step->pc, 8, TAINT_UNMODELLED);
    }
}

void spread_register(RunningWarp *warp, Register *reg) {
    if (reg->spread) return;
    if (!reg->lanes) reg->lanes = NEW(warp->cta->arena, LaneValues);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) reg->lanes->bits[lane] = reg->all.bits;
    for (unsigned lane = 0; reg->all.term && lane < WARP_SIZE; lane++) reg->lanes->terms[lane] = reg->all.term;
    reg->unknown = reg->all.term ? ALL_LANES : 0;
    reg->spread = true;
}

void set_register(RunningWarp *warp, Register *reg, Lanes lanes, Value value) {
    if (!(warp->alive & ~lanes) || (!reg->spread && same_value(reg->all, value))) {
        reg->all = value;
        reg->spread = false;
        return;
    }
    spread_register(warp, reg);
    reg->unknown = value.term ? reg->unknown | lanes : reg->unknown & ~lanes;
    EACH_LANE (lane, lanes) {
        reg->lanes->bits[lane] = value.bits;
        reg->lanes->terms[lane] = value.term;
    }
}

void write_arg(const Step *step, const Arg *arg, Lanes lanes, Value value) {
    if (arg->kind != ARG_REGISTER || !step->machine->program->needed[arg->reg]) return;
    value = truncated(step->terms, value, step->machine->program->register_bits.at[arg->reg]);
    set_register(step->warp, &step->warp->registers[arg->reg], lanes, value);
}

void settle_results(const Step *step) {
    VEC_EACH (def, step->insn->defs) {
        Register *reg = &step->warp->registers[*def];
        if (!reg->spread) continue;
        reg->all = lane_value(reg, first_lane(step->warp->alive));
        Lanes left = step->warp->alive;
        while (left && same_value(reg->all, lane_value(reg, first_lane(left)))) left &= left - 1;
        reg->spread = left != 0;
    }
}

/* Named by the warp's own count, so that it is the same term under another schedule. */
Value opaque_value(const Step *step, unsigned size, unsigned taint) {
    uint64_t warp = step->warp->cta->index * WARP_SIZE + step->warp->index;
    return term_leaf(step->terms, T_OPAQUE, RESULT_KEY | warp << 32 | step->warp->opaque_count++, size, taint);
}

Lanes lanes_alike(const Step *step, Lanes lanes) {
    unsigned first = first_lane(lanes);
    if (lanes == LANE_BIT(first)) return lanes;
    for (uint32_t index = 0; index < step->insn->operand_count; index++) {
        const Operand *own = operand(step->insn, index);
        if (index == 0 && step->form->has_result && !own->is_address) continue;
        for (const Arg *arg = own->items; arg < own->items + own->count; arg++) {
            if (is_uniform(step, arg)) continue;
            EACH_LANE (lane, lanes)
                if (!same_value(read_arg(step, arg, lane), read_arg(step, arg, first))) lanes &= ~LANE_BIT(lane);
        }
    }
    return lanes;
}

void write_opaque_results(Step *step) {
    const Operand *results = operand(step->insn, 0);
    for (const Arg *result = results->items; result < results->items + results->count; result++) {
        if (result->kind != ARG_REGISTER || !step->machine->program->needed[result->reg]) continue;
        unsigned size = step->machine->program->register_bits.at[result->reg] / 8;
        EACH_LANE (lane, step->lanes)
            write_arg(step, result, LANE_BIT(lane), opaque_value(step, size, TAINT_OPAQUE | TAINT_ARBITRARY));
    }
}
