/* Thread loops in which each lane has a count of its own, such as grid-stride loops. As nodes they would have too many
 * shapes. But they order nothing, so one round with an unknown number stands for all the rest. */
#include "extract/machine/branches.h"
#include "extract/machine/later_rounds.h"
#include "extract/machine/registers.h"
#include "extract/proof/prover.h"

#include <assert.h>

/* Shorter loops are unrolled, which keeps their results exact. */
enum { MOST_UNROLLED = 4, MOST_UNROLLED_FOR_RESULTS = 32, MOST_UNROLLED_IF_KNOWN = 128 };
#define MOST_ROUNDS (UINT64_C(1) << 31)

static const ThreadLoop *loop_at(Proof *proof, uint32_t pc) {
    const Program *program = proof->machine.program;
    uint32_t *index = map_slot(proof->round, &proof->thread_loop_index, KEY(pc, program->version));
    if (!*index) {
        VEC_PUSH(proof->round, proof->thread_loops, find_thread_loop(proof->round, program, pc));
        *index = (uint32_t)proof->thread_loops.count;
    }
    return proof->thread_loops.at[*index - 1];
}

static bool ends_within(const LaterRounds *rounds, uint64_t count) {
    rounds_test(rounds, known(count - 1));
    EACH_LANE (lane, rounds->step.lanes)
        if (!same_value(rounds_staying(rounds, lane), known(0))) return false;
    return true;
}

static Value any_round(const Step *step, uint64_t count) {
    return round_value(&proof_of(step)->unknowns, step->pc, count);
}

static bool lanes_end_together(const LaterRounds *rounds, uint64_t count) {
    rounds_test(rounds, any_round(&rounds->step, count));
    Value first = rounds_staying(rounds, first_lane(rounds->step.lanes));
    EACH_LANE (lane, rounds->step.lanes)
        if (!same_value(rounds_staying(rounds, lane), first)) return false;
    return true;
}

/* A power of two that no lane's further rounds exceed; or 0 if the loop is to run as any other does. */
static uint64_t count_rounds(Step *step, LaterRounds *rounds) {
    if (!step->insn->sliced || step->insn->must_split || step->machine->progress.must_repeat) return 0;
    const ThreadLoop *loop = loop_at(proof_of(step), step->pc);
    if (!loop) return 0;
    *rounds = later_rounds(proof_of(step)->run.arena, step, loop);
    if (!rounds->step.lanes || (loop->results.count && !rounds->is_unsure)) return 0;
    uint64_t most_unrolled = loop->results.count ? MOST_UNROLLED_FOR_RESULTS : MOST_UNROLLED;
    if (!rounds->is_unsure) most_unrolled = MOST_UNROLLED_IF_KNOWN;
    uint64_t count = most_unrolled;
    while (count <= MOST_ROUNDS && !ends_within(rounds, count)) count *= 2;
    bool is_long = count > most_unrolled && count <= MOST_ROUNDS;
    /* A loop that all lanes leave together is more exact as a node, but under a guard there are no nodes. */
    bool is_wanted = is_long && (is_guarded(step) || !lanes_end_together(rounds, count));
    rounds_restore(rounds);
    return is_wanted ? count : 0;
}

static void forget(const Step *step, const Indexes *registers, unsigned lane) {
    VEC_EACH (reg, *registers) {
        unsigned size = step->machine->program->register_bits.at[*reg] / 8;
        Value any = forgotten_value(&proof_of(step)->unknowns, size);
        write_arg(step, &(Arg){ARG_REGISTER, .reg = *reg}, LANE_BIT(lane), any);
    }
}

/* A lane gets to a later round only if the round before let it go on. */
static void run_round(LaterRounds *rounds, Value round) {
    Step *step = &rounds->step;
    Terms *t = step->terms;
    RunningWarp *warp = step->warp;
    rounds_test(rounds, apply_to(t, T_SUB, round, 1));
    Snapshot outer;
    EACH_LANE (lane, step->lanes) {
        Value is_reached = apply(t, T_OR, apply_to(t, T_EQ, round, 0), rounds_staying(rounds, lane));
        is_reached = apply(t, T_AND, rounds->stays[lane], is_reached);
        outer[lane] = lane_value(&warp->guard, lane);
        set_register(warp, &warp->guard, LANE_BIT(lane), apply(t, T_AND, outer[lane], is_reached));
        forget(step, &rounds->loop->carried, lane);
    }
    rounds_enter(rounds, step->lanes, round);
    uint32_t outer_pc = warp->guard_pc;
    size_t ops = warp->record->ops.count;
    if (outer_pc == NO_PC) warp->guard_pc = step->pc;
    run_under_guard(step, step->lanes, rounds->loop->start, step->pc);
    warp->guard_pc = outer_pc;
    EACH_LANE (lane, step->lanes) set_register(warp, &warp->guard, LANE_BIT(lane), outer[lane]);
    for (; ops < warp->record->ops.count && !has_ended(step); ops++)
        if (warp->record->ops.at[ops].kind != OP_ACCESS && warp->record->ops.at[ops].kind != OP_FAULT)
            decline(proof_of(step), step->pc, "this loop orders memory, and each lane has a count of its own");
}

/* Each lane has made its own number of rounds, from 0 to `count`. */
static void leave(const LaterRounds *rounds, uint64_t count) {
    const Step *step = &rounds->step;
    rounds_restore(rounds);
    EACH_LANE (lane, rounds->loop->results.count ? step->lanes : 0) {
        forget(step, &rounds->loop->results, lane);
        Value made = forgotten_value(&proof_of(step)->unknowns, sizeof(uint64_t));
        rounds_enter(rounds, LANE_BIT(lane), apply_to(step->terms, T_AND, made, 2 * count - 1));
    }
}

bool is_at_thread_loop(Step *step) { return count_rounds(step, &(LaterRounds){0}); }

bool proof_finishes_loop(Step *step) {
    LaterRounds rounds;
    uint64_t count = count_rounds(step, &rounds);
    if (!count) return false;
    assert(!(count & (count - 1)));
    run_round(&rounds, any_round(step, count));
    leave(&rounds, count);
    return true;
}
