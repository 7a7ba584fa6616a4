#include "extract/machine/later_rounds.h"

#include "extract/machine/branches.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"

static void write_lane(const Step *step, uint32_t reg, unsigned lane, Value value) {
    write_arg(step, &(Arg){ARG_REGISTER, .reg = reg}, LANE_BIT(lane), value);
}

static Value stride_of(const Step *step, const Induction *induction, unsigned lane) {
    Value sum = known(0);
    VEC_EACH (increment, induction->increments)
        sum =
            apply(step->terms, increment->is_subtracted ? T_SUB : T_ADD, sum, read_arg(step, increment->amount, lane));
    unsigned bits = step->machine->program->register_bits.at[induction->reg];
    return apply_to(step->terms, T_SEXT, truncated(step->terms, sum, bits), bits);
}

Value rounds_staying(const LaterRounds *rounds, unsigned lane) {
    Value guard = read_arg(&rounds->step, &rounds->step.insn->guard, lane);
    return rounds->loop->stays_if ? guard : negation(rounds->step.terms, guard);
}

LaterRounds later_rounds(Arena *arena, const Step *step, const ThreadLoop *loop) {
    LaterRounds r = {*step, loop, .saved = NEW_ARRAY(arena, Snapshot, loop->written.count),
                     .starts = NEW_ARRAY(arena, Snapshot, loop->inductions.count),
                     .strides = NEW_ARRAY(arena, Snapshot, loop->inductions.count)};
    const Register *registers = step->warp->registers;
    EACH_LANE (lane, step->lanes) {
        r.stays[lane] = rounds_staying(&r, lane);
        r.is_unsure |= r.stays[lane].term != 0;
        if (same_value(r.stays[lane], known(0))) r.step.lanes &= ~LANE_BIT(lane);
        for (size_t index = 0; index < loop->written.count; index++)
            r.saved[index][lane] = lane_value(&registers[loop->written.at[index]], lane);
        for (size_t index = 0; index < loop->inductions.count; index++) {
            r.starts[index][lane] = lane_value(&registers[loop->inductions.at[index].reg], lane);
            r.strides[index][lane] = stride_of(step, &loop->inductions.at[index], lane);
        }
    }
    return r;
}

void rounds_enter(const LaterRounds *rounds, Lanes lanes, Value round) {
    Terms *t = rounds->step.terms;
    for (size_t index = 0; index < rounds->loop->inductions.count; index++)
        EACH_LANE (lane, lanes) {
            Value added = apply(t, T_MUL, rounds->strides[index][lane], round);
            write_lane(&rounds->step, rounds->loop->inductions.at[index].reg, lane,
                       apply(t, T_ADD, rounds->starts[index][lane], added));
        }
}

void rounds_test(const LaterRounds *rounds, Value round) {
    rounds_enter(rounds, rounds->step.lanes, round);
    VEC_EACH (pc, rounds->loop->exit_test) {
        Step step = step_at(rounds->step.machine, rounds->step.warp, *pc, rounds->step.lanes);
        execute(&step);
    }
}

void rounds_restore(const LaterRounds *rounds) {
    for (size_t index = 0; index < rounds->loop->written.count; index++)
        EACH_LANE (lane, rounds->step.lanes)
            write_lane(&rounds->step, rounds->loop->written.at[index], lane, rounds->saved[index][lane]);
}

bool may_outlast(Step *step, uint64_t count) {
    enum { FEW_ROUNDS = 8 };
    Arena *arena = arena_new();
    const ThreadLoop *loop = find_thread_loop(arena, step->machine->program, step->pc);
    LaterRounds rounds = loop ? later_rounds(arena, step, loop) : (LaterRounds){0};
    Value goes_on = known(0);
    if (rounds.step.lanes) {
        unsigned lane = first_lane(rounds.step.lanes);
        goes_on = apply(step->terms, T_AND, lane_value(&step->warp->guard, lane), rounds.stays[lane]);
        for (uint64_t round = 0; round < count && !same_value(goes_on, known(0)); round++) {
            rounds_test(&rounds, known(round));
            goes_on = apply(step->terms, T_AND, goes_on, rounds_staying(&rounds, lane));
            if (round == FEW_ROUNDS && solver_refutes_cheaply(step->machine->extractor->solver, goes_on))
                goes_on = known(0);
        }
        rounds_restore(&rounds);
    }
    arena_free(arena);
    return goes_on.term && !taints(step->terms, goes_on) && is_possible(step, goes_on);
}
