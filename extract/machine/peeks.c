/* A peek is taken to fail, and its lanes then owe the wait. That stands for its success too if the lanes come out of
 * the wait as they would have come past it: with nothing else done, and with the same values in their registers. */
#include "extract/machine/peeks.h"

#include "extract/machine/lookahead.h"
#include "extract/machine/polls.h"
#include "extract/program/stretch.h"
#include "extract/terms/guess.h"

enum { MOST_STEPS = 400 };

/* The registers as they are at the join, for each way to get there. */
typedef struct {
    Arena *arena;
    uint32_t join;
    unsigned steps;
    VEC(Lookahead) ends;
} Ways;

/* False if some way cannot be followed. */
static bool follow_ways(Ways *ways, Lookahead ahead, uint32_t pc) {
    Machine *machine = ahead.step->machine;
    const Program *program = machine->program;
    for (; pc != ways->join; pc++) {
        pc = program->insns.at[pc].next;
        const Insn *insn = &program->insns.at[pc];
        if (block_at(program, pc)->doomed) return true;
        if (++ways->steps > MOST_STEPS) return false;
        if (insn->form->effect == EFFECT_BRANCH) {
            if (insn->form->opcode != I_BRA) return false;
            if (insn->guard.kind && !insn->sliced) {
                pc = join_pc(program, pc) - 1;
                continue;
            }
            Value taken = insn->guard.kind ? lookahead_arg(&ahead, &insn->guard) : known(1);
            if (taken.term && !follow_ways(ways, ahead, insn->targets.at[0])) return false;
            if (taken.bits) pc = insn->targets.at[0] - 1;
        } else if (insn->form->effect == EFFECT_POLL) {
            Step poll = step_at(machine, ahead.step->warp, pc, ahead.step->lanes);
            uint32_t answer = item(insn, 0, 0)->reg;
            if (insn->guard.kind || !lookahead_write(&ahead, answer, known(0))) return false;
            if (poll_kind(&poll) != POLL_BLOCKS && !follow_ways(ways, ahead, pc + 1)) return false;
            lookahead_write(&ahead, answer, known(1));
        } else if (insn->sliced && !lookahead_compute(&ahead, insn)) {
            return false;
        }
    }
    VEC_PUSH(ways->arena, ways->ends, ahead);
    return true;
}

/* What a value is if the peek has succeeded. One that rests on other unknowns too stays as it is. */
static Value on_success(Terms *terms, Arena *arena, uint32_t peek, Value value) {
    Indexes leaves = {0};
    term_leaves(terms, arena, value, &leaves);
    if (leaves.count != 1 || leaves.at[0] != peek || taints(terms, value) != TAINT_PEEK) return value;
    Guess guess = {terms, .arena = arena};
    guess_set(&guess, peek, 1);
    return known(guess_value(&guess, value));
}

static bool ends_agree(const Ways *ways, Terms *terms, uint32_t peek, const Indexes *registers) {
    VEC_EACH (reg, *registers)
        VEC_EACH (end, ways->ends) {
            Value first = on_success(terms, ways->arena, peek, lookahead_register(ways->ends.at, *reg));
            Value own = on_success(terms, ways->arena, peek, lookahead_register(end, *reg));
            if (!same_value(first, own)) return false;
        }
    return true;
}

/* As in `while (!ready) ready = try_wait()`, which leaves `ready` set on either way. */
static bool sides_end_alike(const Step *step, uint32_t peek, const Indexes *slow, const Indexes *fast) {
    if (!slow->count && !fast->count) return true;
    Ways ways = {.arena = arena_new(), .join = join_pc(step->machine->program, step->pc)};
    bool are_alike = true;
    EACH_LANE (lane, step->lanes) {
        Lookahead ahead = {.step = step, .lane = lane};
        ways.steps = 0;
        ways.ends.count = 0;
        are_alike = follow_ways(&ways, ahead, step->pc + 1) && follow_ways(&ways, ahead, step->insn->targets.at[0]) &&
                    ends_agree(&ways, step->terms, peek, slow) && ends_agree(&ways, step->terms, peek, fast);
        if (!are_alike) break;
    }
    arena_free(ways.arena);
    return are_alike;
}

bool skips_wait(Step *step, Value condition, bool *taken) {
    Program *program = step->machine->program;
    Indexes leaves = {0};
    term_leaves(step->terms, step->machine->arena, condition, &leaves);
    if (leaves.count != 1 || is_guarded(step)) return false;
    *taken = sample(step->terms, condition);
    uint32_t sides[] = {step->pc + 1, step->insn->targets.at[0]};
    const Stretch *slow = stretch_of_side(program, step->pc, sides[*taken]);
    const Stretch *fast = stretch_of_side(program, step->pc, sides[!*taken]);
    unsigned idle = EFFECT_BIT(NONE) | EFFECT_BIT(BRANCH);
    bool only_waits = slow->polls && !(slow->effects & ~(idle | EFFECT_BIT(POLL)));
    if (!only_waits || fast->effects & ~idle) return false;
    if (!sides_end_alike(step, leaves.at[0], stretch_live(program, slow), stretch_live(program, fast))) return false;
    /* A peek's unknown is named by its pc and by the phase that it asks for. */
    uint64_t key = step->terms->all.at[leaves.at[0]].key;
    RunningWarp *warp = step->warp;
    if (warp->owing && warp->owed_phase != (uint32_t)key) return false;
    if (!warp->owing) warp->owed_pc = (uint32_t)(key >> 32);
    warp->owing |= step->lanes;
    warp->owed_phase = (uint32_t)key;
    return true;
}
