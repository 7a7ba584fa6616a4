/* Instructions for which the lanes of a mask meet: shuffles, votes, elections and warp barriers. */
#include "extract/instructions/collectives.h"

#include "extract/instructions/handlers.h"
#include "extract/machine/alu.h"
#include "extract/machine/faults.h"
#include "extract/machine/gather.h"
#include "extract/machine/peers.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/program/lanes.h"

#include <glib.h>

typedef void Collective(Step *step, Lanes members);

Value source_lane(const Step *own, unsigned lane, Value *in_range) {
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
    bool only_computes = opcode == I_SHFL || opcode == I_VOTE || opcode == I_MATCH || opcode == I_REDUX;
    if (!only_computes || step->warp->apart || step->machine->progress.must_repeat) return false;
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
}

static Lanes lanes_with_same_operand(const Step *step, unsigned index, Lanes lanes) {
    if (is_uniform(step, item(step->insn, index, 0))) return lanes;
    Value wanted = read_operand(step, index, first_lane(lanes));
    Lanes same = 0;
    EACH_LANE (lane, lanes)
        if (same_value(read_operand(step, index, lane), wanted)) same |= LANE_BIT(lane);
    return same;
}

/* Settles the mask of the first of these lanes, and returns all that have it. Different terms may be one mask. */
static Lanes lanes_with_same_mask(Step *step, unsigned index, Lanes lanes, uint64_t *mask) {
    Lanes same = lanes_with_same_operand(step, index, lanes);
    bool is_unknown = read_operand(step, index, first_lane(lanes)).term;
    if (!concrete_operand(step, index, first_lane(lanes), "a member mask", mask)) return 0;
    EACH_LANE (lane, lanes & ~same & (Lanes)*mask) {
        uint64_t other;
        if (!is_unknown && !read_operand(step, index, lane).term) continue;
        if (!concrete_operand(step, index, lane, "a member mask", &other)) return 0;
        if (other == *mask) same |= LANE_BIT(lane);
    }
    return same;
}

/* The mask is the last operand. Without .sync, as before sm_70, the lanes that are here take part. */
static void run_by_mask(Step *step, Collective *body) {
    bool has_mask = has(step->form, W_sync);
    unsigned index = step->insn->operand_count - 1;
    Lanes all = step->lanes;
    Lanes joined = 0;
    for (Lanes left = all; left && !has_ended(step); left &= ~step->lanes) {
        if (has_mask && is_guarded(step) && read_operand(step, index, first_lane(left)).term) {
            step->lanes = lanes_with_same_operand(step, index, left);
            run_for_present(step, body, index);
            continue;
        }
        uint64_t mask = all;
        step->lanes = left;
        Lanes same = has_mask ? lanes_with_same_mask(step, index, left, &mask) : left;
        if (!same) return;
        step->lanes = same;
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

void read_sources(const Step *step, Lanes members, Value *values) {
    EACH_LANE (lane, members) {
        Step own = step_of_lane(step, lane);
        values[lane] = read_operand(&own, 1, lane);
    }
}

void write_lanes_result(const Step *step, unsigned element, Lanes lanes, Value value) {
    write_arg(step, item(step->insn, 0, element), lanes & ~step->joined, value);
    EACH_LANE (lane, lanes & step->joined)
        write_arg(step, item(step_of_lane(step, lane).insn, 0, element), LANE_BIT(lane), value);
}

Value selects_value(Terms *t, Value value, Value wanted, unsigned depth) {
    if (same_value(value, wanted)) return known(1);
    Term term = t->all.at[value.term];
    if (term.op != T_ITE || !depth) return known(0);
    Value then = selects_value(t, as_value(t, term.operands[1]), wanted, depth - 1);
    return choose(t, as_value(t, term.operands[0]), then,
                  selects_value(t, as_value(t, term.operands[2]), wanted, depth - 1));
}

static bool is_handed_round(const Step *step, Lanes members, const Value *values, Value source, Value wanted) {
    Terms *t = step->terms;
    Value anyone = known(0);
    Value gives_it = known(0);
    EACH_LANE (lane, members) {
        Value has_it = selects_value(t, values[lane], wanted, MERGE_DEPTH);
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

Value value_of_source(Terms *t, Value source, Lanes candidates, const Value *values, Value otherwise) {
    EACH_LANE (from, candidates) otherwise = choose(t, apply_to(t, T_EQ, source, from), values[from], otherwise);
    return otherwise;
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
        write_lanes_result(step, 1, LANE_BIT(lane), in_range);
        if (leader.term && same_value(source, leader)) {
            write_lanes_result(step, 0, LANE_BIT(lane), handed);
            continue;
        }
        Lanes candidates = source.term ? members : members & LANE_BIT(source.bits);
        Value result = candidates && !source.term ? known(0) : opaque_value(step, 4, TAINT_OPAQUE);
        /* With no lane absent, lanes that name one source get one term. */
        if (source.term && members == ALL_LANES) result = values[0];
        write_lanes_result(step, 0, LANE_BIT(lane), value_of_source(t, source, candidates, values, result));
    }
}

Value result_of_vote(const Step *step, Value ballot, Value all, Value any) {
    if (has(step->form, W_ballot)) return ballot;
    if (has(step->form, W_all)) return all;
    if (has(step->form, W_any)) return any;
    return apply(step->terms, T_EQ, all, any); /* .uni */
}

static void vote(Step *step, Lanes members) {
    Terms *t = step->terms;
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
    write_lanes_result(step, 0, members, result_of_vote(step, ballot, all, any));
}

static void match(Step *step, Lanes members) {
    Terms *t = step->terms;
    Value values[WARP_SIZE];
    Value masks[WARP_SIZE];
    read_sources(step, members, values);
    Value present = lanes_present(step, members);
    EACH_LANE (lane, members) {
        Value peers = known(0);
        EACH_LANE (other, members) {
            Value is_here = present.term && other != lane ? guard_of(step, other) : known(1);
            Value is_peer = apply(t, T_AND, is_here, apply(t, T_EQ, values[lane], values[other]));
            peers = apply(t, T_OR, peers, apply_to(t, T_SHL, is_peer, other));
        }
        Value all = apply(t, T_EQ, peers, present);
        masks[lane] = has(step->form, W_all) ? choose(t, all, present, known(0)) : peers;
        write_lanes_result(step, 1, LANE_BIT(lane), all);
    }
    if (!has(step->form, W_all)) note_peers(step, members, values, masks);
    EACH_LANE (lane, members) write_lanes_result(step, 0, LANE_BIT(lane), masks[lane]);
}

Value reduced_for_lane(const Step *step, Lanes members, const Value *values, unsigned lane, Value mask) {
    Value total = values[lane];
    EACH_LANE (other, members & ~LANE_BIT(lane))
        total = choose(step->terms, bit_field(step->terms, mask, other, 1),
                       combine(step, step->form->types[0], total, values[other]), total);
    return total;
}

static void redux(Step *step, Lanes members) {
    Value values[WARP_SIZE];
    read_sources(step, members, values);
    Value present = lanes_present(step, members);
    if (!present.term)
        return write_lanes_result(step, 0, members,
                                  reduced_for_lane(step, members, values, first_lane(members), present));
    EACH_LANE (lane, members)
        write_lanes_result(step, 0, LANE_BIT(lane), reduced_for_lane(step, members, values, lane, present));
}

/* Which lane is elected is not specified [PTX ISA, elect.sync]. */
static void elect(Step *step, Lanes members) {
    rely_on(step->machine, ASSUME_ELECT_LOWEST_LANE);
    write_lanes_result(step, 0, members, known(first_lane(members)));
    write_lanes_result(step, 1, members, known(0));
    write_lanes_result(step, 1, LANE_BIT(first_lane(members)), known(1));
}

void run_shuffle(Step *step) {
    if (!run_among_peers(step)) run_by_mask(step, shuffle);
}

void run_vote(Step *step) {
    if (!run_among_peers(step)) run_by_mask(step, vote);
}

void run_match(Step *step) {
    forget_peers(step);
    run_by_mask(step, match);
}

void run_redux(Step *step) {
    if (!run_among_peers(step)) run_by_mask(step, redux);
}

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
