/* A barrier that is left out can only add races, provided that it could not have hung. It is logged with its guard, so
 * that a race which it always prevents can be ruled out afterwards. */
#include "extract/machine/guarded_syncs.h"

#include "extract/machine/registers.h"
#include "extract/machine/symbolic.h"
#include "extract/machine/unknown.h"
#include "extract/program/stretch.h"

/* Up to here, the scenarios are few enough to try. */
enum { MOST_SYNC_FORKS = 2 };

unsigned effects_under_guard(GuardedSyncs how) {
    if (how == GUARDED_SYNCS_DROPPED) return EFFECT_BIT(ORDER) | EFFECT_BIT(BARRIER);
    return how == GUARDED_SYNCS_KEPT ? EFFECT_BIT(ORDER) : 0;
}

void count_sync_fork(Machine *machine) {
    if (machine->extractor->guarded_syncs != GUARDED_SYNCS_FEW || ++machine->decisions.sync_forks <= MOST_SYNC_FORKS)
        return;
    machine->extraction->has_many_sync_forks = true;
    machine->extraction->is_void = true;
    machine->progress.halted = true;
}

bool lets_others_catch_up(Step *step) {
    const Insn *insn = step->insn;
    RunningWarp *warp = step->warp;
    if (step->machine->extractor->guarded_syncs != GUARDED_SYNCS_DROPPED || !insn->sliced || insn->must_split)
        return false;
    if (insn->form->opcode != I_BRA || !insn->guard.kind || !read_arg(step, &insn->guard, first_lane(step->lanes)).term)
        return false;
    Program *program = step->machine->program;
    unsigned effects = stretch_of_side(program, step->pc, insn->targets.at[0])->effects |
                       stretch_of_side(program, step->pc, step->pc + 1)->effects;
    if (!(effects & EFFECT_BIT(BARRIER))) return false;
    warp->has_let_others_run = !warp->has_let_others_run;
    return warp->has_let_others_run;
}

/* Whether just these lanes are here, and either all of them or none in any real run. */
static bool go_as_one(const Step *step, Lanes members) {
    const RunningWarp *warp = step->warp;
    EACH_LANE (lane, step->lanes)
        if (!same_value(lane_value(&warp->guard, lane), lane_value(&warp->guard, first_lane(step->lanes))))
            return false;
    return step->lanes == members && !(warp->apart & members);
}

static bool is_whole_warp_sync(const Step *step) {
    if (step->form->opcode != I_WARP_SYNC || !is_uniform(step, item(step->insn, 0, 0))) return false;
    Value mask = read_operand(step, 0, first_lane(step->lanes));
    return !mask.term && go_as_one(step, (Lanes)mask.bits & step->warp->alive);
}

static bool is_syncthreads(const Step *step) {
    const Arg *id = item(step->insn, 0, 0);
    return step->form->opcode == I_BAR && !has(step->form, W_arrive) && step->insn->operand_count == 1 &&
           id->kind == ARG_IMMEDIATE && id->value < CLUSTER_BARRIER && go_as_one(step, step->warp->record->lanes);
}

/* A memory fence also decides which values a flag may show. */
static bool only_orders_units(const Form *form) {
    return form->opcode == I_TMEM_FENCE || (form->opcode == I_PROXY_FENCE && !form_says(form, "tensormap::generic"));
}

static void log_barrier(const Step *step, bool is_of_cta) {
    Machine *machine = step->machine;
    RunningWarp *warp = step->warp;
    SymbolicLog *log = machine->extraction->symbolic;
    uint32_t *slot = map_slot(machine->arena, &log->dropped_by_warp, KEY((uintptr_t)warp->record));
    if (!*slot) {
        VEC_PUSH(machine->arena, log->dropped, (WarpSyncs){.warp = warp->record, .cta = warp->cta->index});
        *slot = (uint32_t)log->dropped.count;
    }
    DroppedSync sync = {.guard = lane_value(&warp->guard, first_lane(step->lanes)),
                        .lanes = step->lanes,
                        .time = machine->recording.time,
                        .pc = step->pc,
                        .guard_pc = warp->guard_pc};
    for (unsigned id = 0; id < CLUSTER_BARRIER; id++) sync.rounds += warp->cta->barriers[id].round;
    DroppedSyncs *syncs = is_of_cta ? &log->dropped.at[*slot - 1].of_cta : &log->dropped.at[*slot - 1].of_warp;
    VEC_PUSH(machine->arena, *syncs, sync);
    warp->has_skipped_barrier |= is_of_cta;
}

bool runs_under_guard(Step *step) {
    Machine *machine = step->machine;
    GuardedSyncs how = machine->extractor->guarded_syncs;
    bool is_fence = only_orders_units(step->form);
    bool is_of_cta = how == GUARDED_SYNCS_DROPPED && is_syncthreads(step);
    bool can_merge =
        effects_under_guard(how) && step->form->understood && (is_fence || is_of_cta || is_whole_warp_sync(step));
    if (!can_merge) return require_certainty(step);
    if (how == GUARDED_SYNCS_KEPT) {
        machine->extraction->keeps_guarded_sync = true;
        return true;
    }
    machine->program->insns.at[step->pc].is_dropped = true;
    if (!is_fence) log_barrier(step, is_of_cta);
    return false;
}

static bool are_alike(const DroppedSyncs *first, const DroppedSyncs *second) {
    if (first->count != second->count) return false;
    for (size_t index = 0; index < first->count; index++) {
        const DroppedSync *a = &first->at[index];
        const DroppedSync *b = &second->at[index];
        if (!same_value(a->guard, b->guard) || a->pc != b->pc || a->rounds != b->rounds) return false;
    }
    return true;
}

/* With any other way to wait, a warp could wait for one that stands at a dropped barrier. */
static bool waits_only_with_all(const Warp *warp) {
    VEC_EACH (op, warp->ops) {
        bool is_named = (op->kind == OP_BAR_ARRIVE || op->kind == OP_BAR_WAIT) && op->address < CLUSTER_BARRIER;
        bool is_of_all = is_named && (op->kind == OP_BAR_WAIT || !op->bar.threads) && op->lanes == warp->lanes;
        if (op->lanes && op_is_scheduled(op) && !is_of_all && op->kind != OP_WARP_SYNC) return false;
    }
    return true;
}

static bool is_taken_alike_by_cta(const Machine *machine, const WarpSyncs *syncs) {
    const SymbolicLog *log = machine->extraction->symbolic;
    const Warp *warps = machine->skeleton->ctas.at[syncs->cta].warps;
    for (const Warp *warp = warps; warp < warps + machine->skeleton->warps_per_cta; warp++) {
        uint32_t index = map_get(&log->dropped_by_warp, KEY((uintptr_t)warp));
        if (!index || !are_alike(&syncs->of_cta, &log->dropped.at[index - 1].of_cta)) return false;
    }
    return waits_only_with_all(syncs->warp);
}

bool settle_dropped_barriers(Machine *machine) {
    if (machine->script.choices->ends_with_turns) return false;
    bool must_repeat = false;
    VEC_EACH (syncs, machine->extraction->symbolic->dropped) {
        if (!syncs->of_cta.count || is_taken_alike_by_cta(machine, syncs)) continue;
        must_repeat = true;
        VEC_EACH (sync, syncs->of_cta) {
            machine->program->insns.at[sync->guard_pc].must_split = true;
            machine->program->insns.at[sync->pc].is_dropped = false;
        }
    }
    return must_repeat;
}
