/* Instructions for which the lanes of a mask meet: shuffles, votes, elections and warp barriers. */
#include "extract/instructions/handlers.h"
#include "extract/machine/alu.h"
#include "extract/machine/faults.h"
#include "extract/machine/gather.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/program/lanes.h"

#include <glib.h>

/* The selects that the two sides of a branch leave around a value. */
enum { MERGE_DEPTH = 2 };

typedef void Collective(Step *step, Lanes members);

/* The lane that a shuffle reads for `lane`, and whether that lies within its segment [PTX ISA, shfl.sync]. */
static Value source_lane(const Step *own, unsigned lane, Value *in_range) {
    Terms *t = own->terms;
    Value me = known(lane);
    Value b = truncated(t, read_operand(own, 2, lane), 5);
    Value c = read_operand(own, 3, lane);
    Value segment = bit_field(t, c, 8, 5);
    Value within = apply_to(t, T_XOR, segment, WARP_SIZE - 1);
    Value base = apply(t, T_AND, me, segment);
    Value limit = apply(t, T_OR, base, apply(t, T_AND, c, within));
    Value source;
    if (has(own->form, W_up))
        source = apply(t, T_SUB, me, b);
    else if (has(own->form, W_down))
        source = apply(t, T_ADD, me, b);
    else if (has(own->form, W_bfly))
        source = apply(t, T_XOR, me, b);
    else
        source = apply(t, T_OR, base, apply(t, T_AND, b, within));
    *in_range = negation(t, has(own->form, W_up) ? apply(t, T_SLT, source, limit) : apply(t, T_SLT, limit, source));
    return choose(t, *in_range, source, me);
}

static bool never_holds(const Machine *machine, Value condition) {
    if (!condition.term) return !condition.bits;
    return solver_glance(machine->extractor->solver, &machine->extraction->conditions, condition) == IMPOSSIBLE;
}

static void check_sources(Step *step) {
    Machine *machine = step->machine;
    if (!machine->hooks->checks_lanes || has_warned(step, ASSUME_ABSENT_LANE_UNUSED)) return;
    EACH_LANE (lane, step->lanes) {
        Step own = step_of_lane(step, lane);
        if (program_demand_operands(machine->program, own.pc, 1U << 2 | 1U << 3)) repeat_run(machine);
        Value in_range;
        Value source = source_lane(&own, lane, &in_range);
        Value is_present = truncated(step->terms, apply(step->terms, T_LSHR, known(step->lanes), source), 1);
        if (never_holds(machine, is_present))
            return warn(step,
                        (Fault){KIND_BARRIER_MISMATCH, ASSUME_ABSENT_LANE_UNUSED,
                                "a shuffle reads from a lane that takes no part in it, which gives any value", 0});
    }
}

/* Lanes of the mask that run this with another one may yet come round again with this one. */
static void note_other_masks(const Step *step, Lanes mask, Lanes here) {
    EACH_LANE (lane, step->lanes) step->warp->mismatched[lane] |= mask & here & ~step->lanes;
}

/* Their exit instead ends the wait in PTX, but CUDA leaves the result undefined. */
static void check_other_masks(Step *step, Lanes mask) {
    Lanes gone = 0;
    EACH_LANE (lane, step->lanes) {
        gone |= step->warp->mismatched[lane] & ~step->lanes;
        step->warp->mismatched[lane] = 0;
    }
    if (gone)
        fault(step, KIND_BARRIER_MISMATCH, "lanes 0x%08x of the mask 0x%08x run this with another mask, and then exit",
              gone, mask);
}

static Value guard_of(const Step *step, unsigned lane) { return lane_value(&step->warp->guard, lane); }

/* Those of these lanes that unknown data lets get here, as a mask. It holds for a lane that is among them. */
static Value lanes_present(const Step *step, Lanes lanes) {
    Terms *t = step->terms;
    Value mask = known(0);
    bool go_as_one = true;
    EACH_LANE (lane, lanes) {
        go_as_one &= same_value(guard_of(step, lane), guard_of(step, first_lane(lanes)));
        mask = apply(t, T_OR, mask, apply_to(t, T_SHL, guard_of(step, lane), lane));
    }
    return go_as_one ? known(lanes) : mask;
}

/* Whether for every input the mask names just the lanes that are here, and a shuffle reads only from those. */
static bool is_mask_of_present(Step *step, unsigned index) {
    Terms *t = step->terms;
    Opcode opcode = step->form->opcode;
    if ((opcode != I_SHFL && opcode != I_VOTE) || step->warp->apart || step->machine->progress.must_repeat)
        return false;
    Value present = lanes_present(step, step->lanes);
    Value misfit = known(0);
    EACH_LANE (lane, step->lanes) {
        Value fits = apply(t, T_EQ, truncated(t, read_operand(step, index, lane), WARP_SIZE), present);
        Value in_range;
        if (opcode == I_SHFL)
            fits =
                apply(t, T_AND, fits, truncated(t, apply(t, T_LSHR, present, source_lane(step, lane, &in_range)), 1));
        misfit = apply(t, T_OR, misfit, apply(t, T_AND, guard_of(step, lane), negation(t, fits)));
    }
    return never_holds(step->machine, misfit);
}

/* For lanes that data has picked, with a mask that comes from the same data. */
static void run_for_present(Step *step, Collective *body, unsigned index) {
    Machine *machine = step->machine;
    if (step->form->opcode == I_SHFL && program_demand_operands(machine->program, step->pc, 1U << 2 | 1U << 3))
        repeat_run(machine);
    if (!is_usable(step, read_operand(step, index, first_lane(step->lanes)), "a member mask")) return;
    if (!is_mask_of_present(step, index)) return (void)require_certainty(step);
    step->joined = 0;
    if (body && step->insn->needs_data) body(step, step->lanes);
    settle_results(step);
}

/* The mask is the last operand. Without .sync, as before sm_70, the lanes that are here take part. */
static void run_by_mask(Step *step, Collective *body) {
    bool has_mask = has(step->form, W_sync);
    unsigned index = step->insn->operand_count - 1;
    Lanes all = step->lanes;
    if (has_mask && is_guarded(step) && read_operand(step, index, first_lane(all)).term)
        return run_for_present(step, body, index);
    Lanes joined = 0;
    for (Lanes left = all; left && !has_ended(step); left &= ~step->lanes) {
        uint64_t mask = all;
        unsigned first = first_lane(left);
        if (has_mask && !concrete_operand(step, index, first, "a member mask", &mask)) return;
        step->lanes = has_mask && !is_uniform(step, item(step->insn, index, 0)) ? 0 : left;
        EACH_LANE (lane, left & ~step->lanes)
            if (same_value(read_operand(step, index, lane), read_operand(step, index, first)))
                step->lanes |= LANE_BIT(lane);
        if (step->lanes & ~mask)
            fault(step, KIND_BARRIER_MISMATCH, "lanes 0x%08x run this with the mask 0x%08x, which leaves them out",
                  step->lanes & ~(Lanes)mask, (Lanes)mask);
        note_other_masks(step, (Lanes)mask, all);
        Lanes blocked = step->blocked;
        if (gather(step, (Lanes)mask, false)) {
            check_other_masks(step, (Lanes)mask);
            /* Only bar.warp.sync orders the memory of its lanes [PTX ISA, bar.warp.sync]. */
            if (step->form->opcode == I_WARP_SYNC)
                emit(step, (Op){.kind = OP_WARP_SYNC});
            else if (step->warp->apart & step->lanes)
                emit(step, (Op){.kind = OP_CONVERGE});
            if (step->form->opcode == I_SHFL && step->lanes != ALL_LANES) check_sources(step);
            if (body && (step->insn->needs_data || step->joined)) body(step, step->lanes);
        }
        step->blocked |= blocked;
        joined |= step->joined;
    }
    step->joined = joined;
    settle_results(step);
}

static void read_sources(const Step *step, Lanes members, Value *values) {
    EACH_LANE (lane, members) {
        Step own = step_of_lane(step, lane);
        values[lane] = read_operand(&own, 1, lane);
    }
}

static void write_result(const Step *step, unsigned element, Lanes lanes, Value value) {
    write_arg(step, item(step->insn, 0, element), lanes & ~step->joined, value);
    EACH_LANE (lane, lanes & step->joined)
        write_arg(step, item(step_of_lane(step, lane).insn, 0, element), LANE_BIT(lane), value);
}

/* The condition under which a value is `wanted`, as far as its selects show. */
static Value selects(Terms *t, Value value, Value wanted, unsigned depth) {
    if (same_value(value, wanted)) return known(1);
    Term term = t->all.at[value.term];
    if (term.op != T_ITE || !depth) return known(0);
    Value then = selects(t, as_value(t, term.operands[1]), wanted, depth - 1);
    return choose(t, as_value(t, term.operands[0]), then, selects(t, as_value(t, term.operands[2]), wanted, depth - 1));
}

static bool is_handed_round(const Step *step, Lanes members, const Value *values, Value source, Value wanted) {
    Terms *t = step->terms;
    Value anyone = known(0);
    Value gives_it = known(0);
    EACH_LANE (lane, members) {
        Value has_it = selects(t, values[lane], wanted, MERGE_DEPTH);
        if (same_value(has_it, known(0))) return false;
        anyone = apply(t, T_OR, anyone, guard_of(step, lane));
        gives_it = apply(t, T_OR, gives_it, apply(t, T_AND, apply_to(t, T_EQ, source, lane), has_it));
    }
    return never_holds(step->machine, apply(t, T_AND, anyone, negation(t, gives_it)));
}

/* Data may pick a leader, which alone gets some value and hands it round. Whoever leads, that value is the result. */
static bool find_leaders_value(const Step *step, Lanes members, const Value *values, Value source, Value *result) {
    const Terms *t = step->terms;
    *result = values[g_bit_nth_msf(members, -1)];
    for (unsigned depth = 0; depth < MERGE_DEPTH && t->all.at[result->term].op == T_ITE; depth++) {
        const uint32_t *operands = t->all.at[result->term].operands;
        *result = as_value(t, operands[as_value(t, operands[1]).term ? 1 : 2]);
        if (is_handed_round(step, members, values, source, *result)) return true;
    }
    return false;
}

static void shuffle(Step *step, Lanes members) {
    Terms *t = step->terms;
    Value values[WARP_SIZE];
    read_sources(step, members, values);
    Value leader = known(0);
    Value handed = known(0);
    EACH_LANE (lane, members) {
        Step own = step_of_lane(step, lane);
        Value in_range;
        Value source = source_lane(&own, lane, &in_range);
        if (lane == first_lane(members) && source.term && find_leaders_value(step, members, values, source, &handed))
            leader = source;
        write_result(step, 1, LANE_BIT(lane), in_range);
        if (leader.term && same_value(source, leader)) {
            write_result(step, 0, LANE_BIT(lane), handed);
            continue;
        }
        Lanes candidates = source.term ? members : members & LANE_BIT(source.bits);
        Value result = candidates && !source.term ? known(0) : opaque_value(step, 4, TAINT_OPAQUE);
        /* With no lane absent, lanes that name one source get one term. */
        if (source.term && members == ALL_LANES) result = values[0];
        EACH_LANE (from, candidates) result = choose(t, apply_to(t, T_EQ, source, from), values[from], result);
        write_result(step, 0, LANE_BIT(lane), result);
    }
}

static void vote(Step *step, Lanes members) {
    Terms *t = step->terms;
    const Form *form = step->form;
    Value values[WARP_SIZE];
    Value all = known(1);
    Value any = known(0);
    Value ballot = known(0);
    read_sources(step, members, values);
    bool go_as_one = !is_guarded(step) || !lanes_present(step, members).term;
    EACH_LANE (lane, members) {
        Value truth = truncated(t, values[lane], 1);
        Value is_here = go_as_one ? known(1) : guard_of(step, lane);
        all = apply(t, T_AND, all, apply(t, T_OR, truth, negation(t, is_here)));
        truth = apply(t, T_AND, truth, is_here);
        any = apply(t, T_OR, any, truth);
        ballot = apply(t, T_OR, ballot, apply_to(t, T_SHL, truth, lane));
    }
    if (has(form, W_ballot)) return write_result(step, 0, members, ballot);
    if (has(form, W_all)) return write_result(step, 0, members, all);
    if (has(form, W_any)) return write_result(step, 0, members, any);
    write_result(step, 0, members, apply(t, T_EQ, all, any)); /* .uni */
}

static void match(Step *step, Lanes members) {
    Terms *t = step->terms;
    Value values[WARP_SIZE];
    read_sources(step, members, values);
    EACH_LANE (lane, members) {
        Value peers = known(0);
        EACH_LANE (other, members)
            peers = apply(t, T_OR, peers, apply_to(t, T_SHL, apply(t, T_EQ, values[lane], values[other]), other));
        Value all = apply_to(t, T_EQ, peers, members);
        write_result(step, 0, LANE_BIT(lane),
                     has(step->form, W_all) ? choose(t, all, known(members), known(0)) : peers);
        write_result(step, 1, LANE_BIT(lane), all);
    }
}

static void redux(Step *step, Lanes members) {
    Value values[WARP_SIZE];
    read_sources(step, members, values);
    Value total = values[first_lane(members)];
    EACH_LANE (lane, members & (members - 1)) total = combine(step, step->form->types[0], total, values[lane]);
    write_result(step, 0, members, total);
}

/* Which lane is elected is not specified [PTX ISA, elect.sync]. */
static void elect(Step *step, Lanes members) {
    rely_on(step->machine, ASSUME_ELECT_LOWEST_LANE);
    write_result(step, 0, members, known(first_lane(members)));
    write_result(step, 1, members, known(0));
    write_result(step, 1, LANE_BIT(first_lane(members)), known(1));
}

void run_shuffle(Step *step) { run_by_mask(step, shuffle); }
void run_vote(Step *step) { run_by_mask(step, vote); }
void run_match(Step *step) { run_by_mask(step, match); }
void run_redux(Step *step) { run_by_mask(step, redux); }
void run_elect(Step *step) { run_by_mask(step, elect); }
void run_warp_sync(Step *step) { run_by_mask(step, NULL); }

/* Lanes that have diverged need not meet again before something makes them [PTX ISA, activemask]. One scenario has
 * them all back together, and one has none. */
void run_activemask(Step *step) {
    Machine *machine = step->machine;
    const Partition *branched = &step->warp->branched;
    bool may_be_apart = step->lanes & ~group_of(branched, first_lane(step->lanes));
    bool stays_apart = may_be_apart && decide(step, term_leaf(step->terms, T_OPAQUE, APART_KEY, 0, 0));
    EACH_LANE (lane, step->lanes) {
        Lanes group = step->lanes & (stays_apart ? group_of(branched, lane) : ALL_LANES);
        write_arg(step, item(step->insn, 0, 0), LANE_BIT(lane),
                  is_guarded(step) ? lanes_present(step, group) : known(group));
    }
    settle_results(step);
    if (machine->extractor->in_lock_step) return;
    uint32_t collective = find_lane_chosen_without(machine->program, step->pc);
    if (collective != NO_PC)
        warn(step, (Fault){KIND_BARRIER_MISMATCH, ASSUME_ACTIVEMASK_IS_WHOLE,
                           "a vote or a shuffle over activemask may miss lanes, yet a lane that is chosen without the "
                           "mask uses its result",
                           collective + 1});
}
