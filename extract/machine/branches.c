/* Branches and guards. On unknown data both sides are taken and their results merged, where no other warp could tell
 * which ran; otherwise the scenario splits. */
#include "extract/machine/branches.h"

#include "extract/machine/divergence.h"
#include "extract/machine/draw_facts.h"
#include "extract/machine/draws.h"
#include "extract/machine/faults.h"
#include "extract/machine/guarded_syncs.h"
#include "extract/machine/holds.h"
#include "extract/machine/later_rounds.h"
#include "extract/machine/peeks.h"
#include "extract/machine/pending.h"
#include "extract/machine/quick.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/program/pending.h"
#include "extract/program/stretch.h"

#include <assert.h>
#include <string.h>

/* A thread loop that will nest too deeply is seen to at a small depth, which saves the solver much time. */
enum { MOST_NESTING = 96, NESTING_TO_LOOK_AHEAD = 4 };
/* Whether a loop goes on is put to the solver only now and then, if that takes so many terms to say. */
enum { LARGE_CONDITION = 1000, ROUNDS_PER_LARGE_QUESTION = 32 };
enum { FIRST_DOUBTED_BRANCH = 16 };
/* The effects of code that may run on both sides of a branch, since no other warp waits for it. */
#define UNNOTICED                                                                                                      \
    (EFFECT_BIT(NONE) | EFFECT_BIT(COLLECTIVE) | EFFECT_BIT(LOAD) | EFFECT_BIT(STORE) | EFFECT_BIT(BRANCH) |           \
     EFFECT_BIT(TMEM))

/* An instruction's guard, for each of its lanes. */
typedef struct {
    Value of[WARP_SIZE]; /* only of the lanes that are `unsure` */
    Lanes holds;
    Lanes unsure;
} Condition;

static bool is_unnoticed(const Form *form) { return UNNOTICED >> form->effect & 1; }

static void read_condition(const Step *step, Condition *condition) {
    const Arg *guard = &step->insn->guard;
    condition->holds = condition->unsure = 0;
    if (is_uniform(step, guard)) {
        Value value = guard->kind ? read_arg(step, guard, 0) : known(1);
        condition->holds = value.bits ? step->lanes : 0;
        if (!value.term) return;
    }
    const Register *reg = guard->kind == ARG_REGISTER ? &step->warp->registers[guard->reg] : NULL;
    if (reg && reg->spread && !reg->unknown) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            condition->holds |= (Lanes)(reg->lanes->bits[lane] != guard->negated) << lane;
        condition->holds &= step->lanes;
        return;
    }
    EACH_LANE (lane, step->lanes) {
        condition->of[lane] = read_arg(step, guard, lane);
        if (condition->of[lane].bits) condition->holds |= LANE_BIT(lane);
        if (condition->of[lane].term) condition->unsure |= LANE_BIT(lane);
    }
}

/* Settles each unsure lane, which may split the scenario. */
static void split(Step *step, Condition *condition) {
    if (condition->unsure && !require_certainty(step)) return;
    EACH_LANE (lane, condition->unsure)
        if (stops_drawing_for(step->machine, condition->of[lane])) return;
    EACH_LANE (lane, condition->unsure)
        if (decide(step, condition->of[lane])) condition->holds |= LANE_BIT(lane);
    condition->unsure = 0;
}

static bool is_mergeable(Step *step, const Condition *condition) {
    /* Unmodelled results may stay unknown on both sides; a peek or a missing parameter must not. */
    EACH_LANE (lane, condition->unsure)
        if (taints(step->terms, condition->of[lane]) & (TAINT_PEEK | TAINT_OMITTED) &&
            !is_usable(step, condition->of[lane], "a branch"))
            return false;
    const Hooks *hooks = step->machine->hooks;
    Value first = condition->unsure ? condition->of[first_lane(condition->unsure)] : known(0);
    bool settles = first.term && hooks->settles && !is_guarded(step);
    EACH_LANE (lane, settles ? condition->unsure : 0) settles &= same_value(condition->of[lane], first);
    return !step->insn->must_split && !(settles && hooks->settles(step, first));
}

static void run_in_groups(Step *step) {
    for (Lanes left = step->lanes, lanes; left && !has_ended(step); left &= ~lanes) {
        Step group = *step;
        lanes = first_group(step, left);
        assert(lanes);
        group.lanes = lanes;
        step->machine->handlers[step->form->opcode](&group);
        step->blocked |= group.blocked;
    }
}

static void dispatch(Step *step) {
    const Machine *machine = step->machine;
    const Form *form = step->form;
    bool goes_in_groups = machine->extractor->lanes_diverge || step->warp->scattered.is_split;
    if (!form->understood)
        machine->handlers[form->effect == EFFECT_NONE ? I_UNINTERPRETED : I_UNKNOWN](step);
    else if (goes_in_groups && may_diverge(step))
        run_in_groups(step);
    else
        machine->handlers[form->opcode](step);
}

static void run_handler(Step *step) {
    if (step->insn->tracked) touch_registers(step);
    if (!step->insn->sliced) return;
    if (step->insn->reads_warpid)
        warn(step, (Fault){KIND_BARRIER_MISMATCH, ASSUME_WARPID_IS_INDEX,
                           "%warpid steers the kernel, but it names a slot of the SM and may change; use %tid", 0});
    if (step->insn->quick && run_quickly(step->warp, step->insn, step->lanes)) return;
    if (!is_unnoticed(step->form) && is_guarded(step) && !runs_under_guard(step)) return;
    RunningWarp *warp = step->warp;
    size_t ops = warp->record->ops.count;
    bool only_waits = warp->arrived && step->form->effect == EFFECT_BARRIER;
    dispatch(step);
    if (warp->pending_reads.count && warp->record->ops.count > ops && !only_waits && may_release(step->insn))
        pass_release(step);
}

/* A loop may be long only because no input reaches it, as the unrolled part of one with few rounds is. */
static bool is_unreachable(Step *step, uint64_t branches) {
    if (branches < FIRST_DOUBTED_BRANCH || branches & (branches - 1)) return false;
    Value anywhere = known(0);
    EACH_LANE (lane, step->lanes) anywhere = apply(step->terms, T_OR, anywhere, lane_value(&step->warp->guard, lane));
    return solver_refutes_cheaply(step->machine->extractor->solver, anywhere);
}

void run_under_guard(Step *outer, Lanes lanes, uint32_t pc, uint32_t end) {
    assert(is_guarded(outer));
    const Insn *insns = outer->machine->program->insns.at;
    uint64_t branches = 0;
    while (lanes && pc != end && insns[pc].next != end && !has_ended(outer)) {
        pc = insns[pc].next;
        Step step = step_at(outer->machine, outer->warp, pc, lanes);
        count_instruction(step.machine);
        if (step.insn->witnesses.count && step.machine->hooks->see_witnesses) step.machine->hooks->see_witnesses(&step);
        if (step.form->effect == EFFECT_BRANCH) {
            if (is_unreachable(&step, ++branches)) return;
            uint32_t targets[WARP_SIZE];
            follow_branch(&step, targets);
            pc = targets[first_lane(lanes)];
        } else {
            execute(&step);
            if (step.blocked) require_certainty(&step);
            pc++;
        }
    }
}

static void save(const Step *step, const Indexes *registers, Snapshot *snapshots) {
    for (size_t index = 0; index < registers->count; index++)
        EACH_LANE (lane, step->lanes)
            snapshots[index][lane] = lane_value(&step->warp->registers[registers->at[index]], lane);
}

static bool is_large_question(const Step *step, Value condition) {
    VEC_EACH (given, step->machine->extraction->conditions)
        if (term_is_larger(step->terms, *given, LARGE_CONDITION)) return true;
    return term_is_larger(step->terms, condition, LARGE_CONDITION);
}

/* A round that no input reaches does no harm but its cost, as all that it does is under its guard. */
static bool may_reach_round(Step *step, Value condition) {
    if (!condition.term) return condition.bits;
    /* This run lacks values that may well end the loop, and will be thrown away. */
    if (step->machine->progress.must_repeat) return false;
    if (taints(step->terms, condition) & TAINT_UNWRITTEN && step->machine->extractor->stops_at_unwritten)
        return is_usable(step, condition, "a loop");
    if (step->warp->guard_depth % ROUNDS_PER_LARGE_QUESTION && is_large_question(step, condition))
        return !solver_refutes_cheaply(step->machine->extractor->solver, condition);
    return is_possible(step, condition);
}

static bool may_test_status(const Step *step, const Condition *condition) {
    if (!step->machine->extraction->draws->statuses.reads.count) return false;
    return !condition->unsure || taints(step->terms, condition->of[first_lane(condition->unsure)]) & TAINT_ARBITRARY;
}

/* Runs one side, from `start` or, with NO_PC, just the step's own instruction. Lanes that are unsure of it end with
 * each register that it sets holding either value. */
static void run_side(Step *step, const Condition *condition, bool truth, uint32_t start) {
    RunningWarp *warp = step->warp;
    Program *program = step->machine->program;
    Lanes lanes = condition->unsure | (truth ? condition->holds : step->lanes & ~condition->holds);
    const Indexes *written = start == NO_PC ? &step->insn->defs : &stretch_of_side(program, step->pc, start)->kept;
    g_autofree Snapshot *before = g_new(Snapshot, written->count);
    save(step, written, before);
    Snapshot guard, here;
    /* Only a loop needs the solver to say when it ends; an impossible side elsewhere is ruled out if it races. */
    bool may_go_on = start != NO_PC && warp->guard_depth > 2 && can_leave_loop(program, step->pc);
    /* A look-back ends at a word that has only one status, which needs no solver to see. */
    may_go_on &= !may_test_status(step, condition);
    Value anywhere = known(lanes != condition->unsure);
    EACH_LANE (lane, condition->unsure) {
        guard[lane] = lane_value(&warp->guard, lane);
        here[lane] = truth ? condition->of[lane] : negation(step->terms, condition->of[lane]);
        Value both = apply(step->terms, T_AND, guard[lane], here[lane]);
        set_register(warp, &warp->guard, LANE_BIT(lane), both);
        if (may_go_on) anywhere = apply(step->terms, T_OR, anywhere, both);
    }
    if (start == NO_PC) {
        Step inner = *step;
        inner.lanes = lanes;
        run_handler(&inner);
        if (inner.blocked) require_certainty(step);
    } else if (!may_go_on || start == join_pc(program, step->pc) || may_reach_round(step, anywhere)) {
        run_under_guard(step, lanes, start, join_pc(program, step->pc));
    }
    EACH_LANE (lane, condition->unsure) {
        set_register(warp, &warp->guard, LANE_BIT(lane), guard[lane]);
        for (size_t index = 0; index < written->count; index++) {
            Register *reg = &warp->registers[written->at[index]];
            set_register(warp, reg, LANE_BIT(lane),
                         choose(step->terms, here[lane], lane_value(reg, lane), before[index][lane]));
        }
    }
}

/* The second side must start from the registers as they were, not from the merge of the first. */
static void run_second_side(Step *step, const Condition *condition, const Indexes *written, Snapshot *before) {
    g_autofree Snapshot *merged = g_new(Snapshot, written->count);
    save(step, written, merged);
    Register *registers = step->warp->registers;
    for (size_t index = 0; index < written->count; index++)
        EACH_LANE (lane, condition->unsure)
            set_register(step->warp, &registers[written->at[index]], LANE_BIT(lane), before[index][lane]);
    run_side(step, condition, false, step->pc + 1);
    for (size_t index = 0; index < written->count; index++)
        EACH_LANE (lane, condition->unsure) {
            Register *reg = &registers[written->at[index]];
            set_register(step->warp, reg, LANE_BIT(lane),
                         choose(step->terms, condition->of[lane], merged[index][lane], lane_value(reg, lane)));
        }
}

/* With NO_PC for a target, the one side is the step's own instruction and the other is empty. */
static void take_both_sides(Step *step, const Condition *condition, uint32_t target) {
    RunningWarp *warp = step->warp;
    uint32_t outer_pc = warp->guard_pc;
    unsigned outer_depth = warp->guard_depth;
    bool outer_unwaited[TMEM_WAIT_KINDS];
    memcpy(outer_unwaited, warp->unwaited_outside, sizeof outer_unwaited);
    if (outer_pc == NO_PC) warp->guard_pc = step->pc;
    if (condition->unsure) {
        memcpy(warp->unwaited_outside, warp->unwaited, sizeof warp->unwaited);
        warp->guard_depth++;
    }

    bool looks_ahead = condition->unsure && warp->guard_depth == NESTING_TO_LOOK_AHEAD && target != NO_PC;
    if (warp->guard_depth > MOST_NESTING || (looks_ahead && may_outlast(step, MOST_NESTING))) {
        stop_unbounded(step, condition->of[first_lane(condition->unsure)], "this loop's trip count");
    } else if (target == NO_PC) {
        run_side(step, condition, true, NO_PC);
    } else {
        const Indexes *written = &stretch_of_side(step->machine->program, step->pc, target)->kept;
        g_autofree Snapshot *before = g_new(Snapshot, written->count);
        save(step, written, before);
        run_side(step, condition, true, target);
        run_second_side(step, condition, written, before);
    }

    warp->guard_pc = outer_pc;
    warp->guard_depth = outer_depth;
    memcpy(warp->unwaited_outside, outer_unwaited, sizeof outer_unwaited);
}

/* For a branch whose condition is not computed. No register that a side sets is needed after it, and each round of a
 * loop whose rounds it decides is like the first. */
static void take_sides_blindly(Step *step) {
    Program *program = step->machine->program;
    RunningWarp *warp = step->warp;
    Insn *branch = &program->insns.at[step->pc];
    if (!branch->sliced || (branch->decides_rounds && branch->sides_under_way)) return;
    if (branch->sides_under_way == MOST_NESTING) return (void)gives_up_on_unknown(step->machine);
    uint32_t outer_pc = warp->guard_pc;
    uint32_t join = join_pc(program, step->pc);
    const uint32_t starts[] = {branch->targets.at[0], step->pc + 1};
    const Indexes *written = &stretch_of_side(program, step->pc, starts[0])->written;
    g_autofree Snapshot *before = g_new(Snapshot, written->count);
    save(step, written, before);
    Lanes lanes[] = {step->lanes, step->lanes};
    if (branch->blindness != BLIND_WHOLLY) {
        Condition part;
        read_condition(step, &part);
        lanes[branch->blindness == BLIND_GUARDS_NEXT] = part.holds | part.unsure;
    }
    if (outer_pc == NO_PC) warp->guard_pc = step->pc;
    branch->sides_under_way++;
    for (size_t side = 0; side < LENGTH(starts); side++) {
        for (size_t index = 0; side && index < written->count; index++)
            EACH_LANE (lane, step->lanes)
                set_register(warp, &warp->registers[written->at[index]], LANE_BIT(lane), before[index][lane]);
        if (!block_at(program, starts[side])->doomed) run_under_guard(step, lanes[side], starts[side], join);
    }
    branch->sides_under_way--;
    warp->guard_pc = outer_pc;
}

void execute(Step *step) {
    if (step->insn->guard.kind) {
        Condition condition;
        read_condition(step, &condition);
        if (condition.unsure && step->form->effect != EFFECT_NONE && gives_up_on_unknown(step->machine)) return;
        if (condition.unsure && is_unnoticed(step->form) && is_mergeable(step, &condition)) {
            take_both_sides(step, &condition, NO_PC);
            return;
        }
        split(step, &condition);
        step->lanes = condition.holds;
    }
    if (step->lanes && !has_ended(step)) run_handler(step);
}

/* The order of atomics is no data either, so an assert on draws must be seen to hold. */
static void heed_draws_in_assert(Step *step, unsigned lane, Value safe) {
    Machine *machine = step->machine;
    if (!is_loosened_by_draws(machine, safe, false)) return;
    Value fails = apply(step->terms, T_AND, lane_value(&step->warp->guard, lane), negation(step->terms, safe));
    if (!draws_rule_out(machine->extractor, machine->extraction->draws, fails)) stops_drawing_for(machine, safe);
}

/* An assert on unknown data is taken to hold, and so says what the data is. */
static bool avoid_trap(Step *step, Condition *condition, uint32_t target) {
    Machine *machine = step->machine;
    bool traps_if = block_at(machine->program, target)->doomed;
    if (traps_if == block_at(machine->program, step->pc + 1)->doomed) return false;
    EACH_LANE (lane, machine->hooks->is_of_data ? condition->unsure : 0)
        if (!machine->hooks->is_of_data(step, condition->of[lane])) return false;
    EACH_LANE (lane, condition->unsure) {
        /* The outcome of a test is no data: the schedule decides it. */
        if (taints(step->terms, condition->of[lane]) & TAINT_PEEK) is_usable(step, condition->of[lane], "an assert");
        Value safe = traps_if ? negation(step->terms, condition->of[lane]) : condition->of[lane];
        heed_draws_in_assert(step, lane, safe);
        bool is_informative = !taints(step->terms, safe) && !is_guarded(step);
        bool passes = !is_informative || is_possible(step, safe);
        if (is_informative && passes) VEC_PUSH(machine->arena, machine->extraction->conditions, safe);
        if (passes != traps_if) condition->holds |= LANE_BIT(lane);
    }
    rely_on(machine, ASSUME_ASSERTS_HOLD);
    condition->unsure = 0;
    return true;
}

static void resolve_peeks(Step *step, Condition *condition) {
    Value first = condition->of[first_lane(condition->unsure)];
    bool taken = false;
    EACH_LANE (lane, condition->unsure)
        if (!same_value(condition->of[lane], first)) return;
    Step peeking = *step;
    peeking.lanes = condition->unsure;
    if (!(taints(step->terms, first) & TAINT_PEEK) || !skips_wait(&peeking, first, &taken)) return;
    if (taken) condition->holds |= condition->unsure;
    condition->unsure = 0;
}

static void follow_table(Step *step, Lanes lanes, uint32_t targets[WARP_SIZE]) {
    if (!require_certainty(step)) return;
    EACH_LANE (lane, lanes) {
        uint64_t index = 0;
        if (!concrete_operand(step, 0, lane, "a jump table's index", &index)) return;
        if (index < step->insn->targets.count)
            targets[lane] = step->insn->targets.at[index];
        else
            stop(step, "index %lu lies outside the jump table", index);
    }
}

/* Lanes that go round such a loop once go round for ever. */
static void close_endless_loop(Step *step, Condition *condition) {
    const Program *program = step->machine->program;
    split(step, condition);
    bool target_is_header = block_at(program, step->insn->targets.at[0])->order <= block_at(program, step->pc)->order;
    Step looping = *step;
    looping.lanes = target_is_header ? condition->holds : step->lanes & ~condition->holds;
    if (!looping.lanes || has_ended(step) || !require_certainty(step)) return;
    fault(&looping, KIND_DEADLOCK, "nothing in this loop can end it; if it should poll, the read must be volatile");
    stop(&looping, "other warps may wait for these lanes, which loop for ever");
}

static bool are_sides_unnoticed(const Step *step, uint32_t target, GuardedSyncs syncs) {
    Program *program = step->machine->program;
    unsigned effects = stretch_of_side(program, step->pc, target)->effects;
    effects |= stretch_of_side(program, step->pc, step->pc + 1)->effects;
    /* A loop takes only a scenario for each trip count. */
    if (!can_leave_loop(program, step->pc)) effects &= ~effects_under_guard(syncs);
    /* A spin on statuses passes its fences only when it retries. One that does run splits the scenario. */
    if (step->machine->extraction->draws->statuses.reads.count) effects &= ~EFFECT_BIT(ORDER);
    return !(effects & ~UNNOTICED);
}

void follow_branch(Step *step, uint32_t targets[WARP_SIZE]) {
    Program *program = step->machine->program;
    const Insn *insn = step->insn;
    assert(insn->form->effect == EFFECT_BRANCH && insn->targets.count);
    bool is_table = insn->form->opcode == I_BRX;
    uint32_t target = insn->targets.at[0];
    const Hooks *hooks = step->machine->hooks;
    bool has_finished_loop = hooks->finishes_loop && hooks->finishes_loop(step);
    if (insn->blindness) take_sides_blindly(step);
    Condition condition;
    if (((insn->guard.kind || is_table) && !insn->sliced) || has_finished_loop || insn->blindness) {
        /* Nothing that matters is left on either side, so all lanes jump to the join. */
        condition.holds = step->lanes;
        condition.unsure = 0;
        target = join_pc(program, step->pc);
        is_table = false;
    } else {
        read_condition(step, &condition);
    }
    if (condition.unsure && gives_up_on_unknown(step->machine)) condition.unsure = 0;
    if (insn->never_ends && !insn->blindness) close_endless_loop(step, &condition);
    if (condition.unsure && !is_table && !avoid_trap(step, &condition, target)) resolve_peeks(step, &condition);

    /* Under a guard there are no paths, so lanes that part there are merged as if they were unsure. */
    bool diverges_under_guard = is_guarded(step) && condition.holds && condition.holds != step->lanes;
    bool has_two_ways = !is_table && (condition.unsure || diverges_under_guard);
    if (has_two_ways && is_mergeable(step, &condition) &&
        are_sides_unnoticed(step, target, step->machine->extractor->guarded_syncs)) {
        take_both_sides(step, &condition, target);
        EACH_LANE (lane, step->lanes) targets[lane] = join_pc(program, step->pc);
        return;
    }
    Extraction *extraction = step->machine->extraction;
    size_t forks = extraction->alternatives.count;
    if (!diverges_under_guard || require_certainty(step)) split(step, &condition);
    if (extraction->alternatives.count > forks && !is_table && !insn->must_split &&
        are_sides_unnoticed(step, target, GUARDED_SYNCS_DROPPED))
        count_sync_fork(step->machine);
    EACH_LANE (lane, step->lanes) targets[lane] = condition.holds >> lane & 1 ? target : step->pc + 1;
    if (is_table) follow_table(step, condition.holds, targets);
}
