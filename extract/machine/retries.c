/* One lane is followed from its load. It may decide a vote alone, and then each lane of the vote is followed too. */
#include "extract/machine/retries.h"

#include "extract/machine/lookahead.h"
#include "extract/program/stretch.h"

enum { MOST_STEPS = 100 };

typedef struct {
    Lookahead ahead;
    uint32_t vote;    /* the pc of the one that it has passed, or 0 */
    bool is_outvoted; /* another lane decides that vote */
} Walk;

static Walk walk_from(const Step *load, unsigned lane) {
    Walk walk = {.ahead = {.step = load, .lane = lane}};
    VEC_EACH (reg, load->insn->defs)
        lookahead_write(&walk.ahead, *reg, term_leaf(load->terms, T_OPAQUE, ANY_RESULT_KEY | *reg, 8, TAINT_OPAQUE));
    return walk;
}

static uint32_t past_jumps(const Program *program, uint32_t pc) {
    for (unsigned jumps = 0; jumps < MOST_STEPS; jumps++) {
        const Insn *insn = &program->insns.at[pc];
        if (insn->form->opcode != I_BRA || insn->guard.kind || insn->targets.count != 1) break;
        pc = insn->targets.at[0];
    }
    return pc;
}

static bool have_same_registers(const Operand *a, const Operand *b) {
    if (a->count != b->count || a->offset != b->offset) return false;
    for (uint32_t index = 0; index < a->count; index++) {
        const Arg *first = &a->items[index];
        const Arg *second = &b->items[index];
        if (first->kind != second->kind || first->reg != second->reg || first->value != second->value) return false;
    }
    return true;
}

/* The compiler may put a spin's first load before the loop, and let both go on to one test. */
static bool is_twin(const Step *load, uint32_t pc) {
    const Program *program = load->machine->program;
    const Insn *other = &program->insns.at[pc];
    if (other->form != load->form || other->guard.kind) return false;
    return have_same_registers(operand(other, 0), operand(load->insn, 0)) &&
           have_same_registers(operand(other, 1), operand(load->insn, 1)) &&
           past_jumps(program, pc + 1) == past_jumps(program, load->pc + 1);
}

static bool leaves_nothing(const Walk *walk, uint32_t twin) {
    Machine *machine = walk->ahead.step->machine;
    DrawLog *log = machine->extraction->draws;
    for (const uint32_t *reg = walk->ahead.registers; reg < walk->ahead.registers + walk->ahead.count; reg++) {
        uint32_t *answer = map_slot(log->arena, &log->statuses.liveness, KEY(twin, *reg));
        if (!*answer) *answer = 1 + register_is_live(machine->program, twin, *reg);
        if (*answer - 1) return false;
    }
    return true;
}

/* One true lane decides a vote for any, and one false lane a vote for all [PTX ISA, vote.sync]. */
static bool pass_vote(Walk *walk, const Insn *vote, uint32_t pc) {
    bool is_any = has(vote->form, W_any);
    if (!(is_any || has(vote->form, W_all)) || !has(vote->form, W_sync) || vote->guard.kind) return false;
    if ((Lanes)lookahead_arg(&walk->ahead, item(vote, 2, 0)).bits != walk->ahead.step->lanes) return false;
    bool decides = !walk->vote && same_value(lookahead_arg(&walk->ahead, item(vote, 1, 0)), known(is_any));
    if (walk->is_outvoted ? pc != walk->vote : !decides) return false;
    walk->vote = pc;
    walk->is_outvoted = false;
    return lookahead_write(&walk->ahead, item(vote, 0, 0)->reg, known(is_any));
}

/* Where the lane goes from `pc`. NO_PC if that is not known, or if the instruction changes something. */
static uint32_t pass(Walk *walk, uint32_t pc) {
    const Program *program = walk->ahead.step->machine->program;
    const Insn *insn = &program->insns.at[pc];
    Opcode opcode = insn->form->opcode;
    if (insn->tracked) return NO_PC;
    if (insn->form->effect == EFFECT_BRANCH) {
        if (opcode != I_BRA || insn->targets.count != 1) return NO_PC;
        if (insn->guard.kind && !insn->sliced) return join_pc(program, pc);
        Value taken = insn->guard.kind ? lookahead_arg(&walk->ahead, &insn->guard) : known(1);
        if (taken.term) return NO_PC;
        return taken.bits ? insn->targets.at[0] : pc + 1;
    }
    if (!insn->sliced || opcode == I_FENCE || opcode == I_NANOSLEEP) return pc + 1;
    bool passes = opcode == I_VOTE ? pass_vote(walk, insn, pc) : lookahead_compute(&walk->ahead, insn);
    return passes ? pc + 1 : NO_PC;
}

static bool comes_back(Walk *walk) {
    const Step *load = walk->ahead.step;
    const Program *program = load->machine->program;
    uint32_t pc = load->pc + 1;
    for (unsigned steps = 0; steps < MOST_STEPS && pc != NO_PC; steps++) {
        pc = program->insns.at[pc].next;
        if (is_twin(load, pc)) return !walk->is_outvoted && leaves_nothing(walk, pc);
        pc = pass(walk, pc);
    }
    return false;
}

bool lanes_retry(Retries *retries, unsigned lane, uint32_t result, Value value) {
    const Step *load = retries->load;
    Walk walk = walk_from(load, lane);
    lookahead_write(&walk.ahead, result, value);
    if (load->insn->guard.kind || !comes_back(&walk)) return false;
    /* With no vote, the others would go on without it. */
    if (!walk.vote) return lane_count(load->lanes) == 1;
    if (walk.vote == retries->vote) return true;
    EACH_LANE (other, load->lanes) {
        Walk outvoted = walk_from(load, other);
        outvoted.vote = walk.vote;
        outvoted.is_outvoted = true;
        if (!comes_back(&outvoted)) return false;
    }
    retries->vote = walk.vote;
    return true;
}
