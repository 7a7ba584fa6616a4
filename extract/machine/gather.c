/* Lanes that wait for each other at a collective instruction. Those that come first block, as a gathering path. The
 * last to come run the instruction for all of them. */
#include "extract/machine/gather.h"

#include "extract/machine/divergence.h"
#include "extract/machine/faults.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"

#include <assert.h>

static const Path *gathering_path(const Step *step, unsigned lane) {
    const RunningWarp *warp = step->warp;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->gathering && path->lanes >> lane & 1) return path;
    return NULL;
}

Step step_of_lane(const Step *step, unsigned lane) {
    Step own = *step;
    if (step->joined >> lane & 1) {
        const Path *path = gathering_path(step, lane);
        assert(path);
        own.pc = path->pc;
        own.insn = &step->machine->program->insns.at[own.pc];
        own.form = own.insn->form;
    }
    return own;
}

static bool only_gathers(const RunningWarp *warp) {
    for (unsigned index = 0; index < warp->path_count; index++)
        if (!warp->paths[index].gathering) return false;
    return true;
}

/* Lanes meet at a collective only with the same qualifiers and mask [PTX ISA, shfl.sync]. */
static bool can_meet(const Step *step, Lanes members, uint32_t pc, unsigned lane) {
    const Insn *other = &step->machine->program->insns.at[pc];
    if (step->form->effect == EFFECT_BARRIER) return other->form->opcode == step->form->opcode;
    if (other->form != step->form) return false;
    Value mask = read_arg(step, item(other, other->operand_count - 1, 0), lane);
    return mask.term || (Lanes)mask.bits == members;
}

static bool have_one_guard(const RunningWarp *warp, Lanes lanes) {
    EACH_LANE (lane, lanes)
        if (!same_value(lane_value(&warp->guard, lane), lane_value(&warp->guard, first_lane(lanes)))) return false;
    return true;
}

bool gather(Step *step, Lanes members, bool aligned) {
    Lanes wanted = members & step->warp->alive;
    Lanes missing = wanted & ~step->lanes;
    Lanes joined = 0;
    if (is_guarded(step) && (missing || !have_one_guard(step->warp, wanted))) return require_certainty(step);
    EACH_LANE (lane, missing) {
        const Path *path = gathering_path(step, lane);
        if (path && (aligned ? path->pc == step->pc : can_meet(step, members, path->pc, lane)))
            joined |= LANE_BIT(lane);
    }
    if (joined == missing) {
        step->joined |= joined;
        step->lanes |= joined;
        rejoin(step);
        return true;
    }
    if (step->machine->progress.ending && only_gathers(step->warp))
        fault(step, aligned ? KIND_BARRIER_MISMATCH : KIND_DEADLOCK,
              "lanes 0x%08x wait here for lanes 0x%08x of their warp, which never come", step->lanes,
              missing & ~joined);
    step->blocked = step->lanes;
    step->gathering = true;
    return false;
}

bool gather_warp(Step *step) {
    if (!gather(step, ALL_LANES, true)) return false;
    if (step->warp->apart) emit(step, (Op){.kind = OP_CONVERGE});
    return true;
}

bool gather_whole_warp(Step *step) {
    if (!gather_warp(step)) return false;
    if (step->lanes != ALL_LANES)
        fault(step, KIND_BARRIER_MISMATCH, "all 32 lanes of a warp must run this, but only lanes 0x%08x do",
              step->lanes);
    return true;
}

void require_one_value(Step *step, unsigned index, const char *what) {
    if (is_uniform(step, item(step->insn, index, 0)) || step->machine->progress.must_repeat) return;
    unsigned first = first_lane(step->lanes);
    Value wanted = read_operand(step, index, first);
    Value some_differ = known(0);
    EACH_LANE (lane, step->lanes) {
        Value differs = negation(step->terms, apply(step->terms, T_EQ, read_operand(step, index, lane), wanted));
        if (same_value(differs, known(1)))
            return fault(step, KIND_BARRIER_MISMATCH,
                         "%s must be the same in all lanes, but differs in lanes %u and %u", what, first, lane);
        some_differ = apply(step->terms, T_OR, some_differ, differs);
    }
    if (decide(step, some_differ))
        fault(step, KIND_BARRIER_MISMATCH, "%s must be the same in all lanes, but differs for some input", what);
}
