/* Telling waits from probes. A loop that polls until it succeeds is one blocking step, and a try_wait whose success
 * only skips such a loop is as good as one that fails. Any other poll lets the schedule steer the kernel. */
#include "extract/machine/polls.h"

#include "extract/machine/alu.h"
#include "extract/machine/registers.h"
#include "extract/machine/script.h"
#include "extract/program/stretch.h"
#include "extract/program/uses.h"
#include "skeleton/shortcuts.h"

#include <assert.h>
#include <xxhash.h>

enum { MOST_RETRY_STEPS = 400, MOST_CONSTANTS = 32 };

/* The registers whose values follow from a poll's failure alone. */
typedef struct {
    uint32_t registers[MOST_CONSTANTS];
    uint64_t values[MOST_CONSTANTS];
    size_t count;
} Constants;

/* A walk through the code that follows a failed poll. */
typedef struct {
    const Step *poll;
    unsigned steps;
    Indexes written;  /* the registers that may differ each time round */
    bool polls_again; /* on some way; the others may give up with a trap */
} Retry;

static bool constant_of(const Constants *constants, const Arg *arg, Value *value) {
    *value = known(arg->value);
    for (size_t index = 0; arg->kind == ARG_REGISTER && index < constants->count; index++)
        if (constants->registers[index] == arg->reg) {
            *value = known(constants->values[index] ^ arg->negated);
            return true;
        }
    return arg->kind == ARG_IMMEDIATE || arg->kind == ARG_SINK;
}

static void set_constant(Constants *constants, uint32_t reg, const Value *value) {
    for (size_t index = 0; index < constants->count; index++)
        if (constants->registers[index] == reg) {
            constants->registers[index] = constants->registers[--constants->count];
            constants->values[index] = constants->values[constants->count];
        }
    if (!value || value->term || constants->count == MOST_CONSTANTS) return;
    constants->registers[constants->count] = reg;
    constants->values[constants->count++] = value->bits;
}

static bool asks_the_same(const Insn *a, const Insn *b) {
    for (unsigned index = 1; index <= 2; index++) {
        const Arg *first = item(a, index, 0);
        const Arg *second = item(b, index, 0);
        if (first->kind != second->kind || first->reg != second->reg || first->value != second->value) return false;
    }
    return a->form == b->form && operand(a, 1)->offset == operand(b, 1)->offset && !b->guard.kind;
}

static void fold(Retry *retry, const Insn *insn, Constants *constants) {
    Opcode opcode = insn->form->opcode;
    bool folds =
        insn->form->understood && !insn->guard.kind && insn->defs.count == 1 && opcode >= I_MOV && opcode <= I_CVT;
    Value in[MOST_INPUTS + 1] = {0};
    Value out[2] = {0};
    for (unsigned index = 1; index < MIN(insn->operand_count, LENGTH(in)); index++)
        folds &= operand(insn, index)->count == 1 && constant_of(constants, item(insn, index, 0), &in[index - 1]);
    Step step = *retry->poll;
    step.insn = insn;
    step.form = insn->form;
    if (folds) compute(&step, in, out);
    VEC_EACH (reg, insn->defs) {
        out[0] = truncated(step.terms, out[0], step.machine->program->register_bits.at[*reg]);
        set_constant(constants, *reg, folds ? &out[0] : NULL);
        /* A register made from itself, or from one that is, may differ each time round. */
        VEC_EACH (use, insn->steering_uses) {
            bool varies = *use == *reg;
            VEC_EACH (earlier, retry->written) varies |= *earlier == *use;
            if (varies) VEC_PUSH(step.machine->arena, retry->written, *reg);
        }
    }
}

/* Whether every way on from `pc` comes back to the poll, doing nothing on the way. */
static bool comes_back(Retry *retry, uint32_t pc, Constants constants) {
    const Program *program = retry->poll->machine->program;
    for (; retry->steps++ < MOST_RETRY_STEPS; pc++) {
        pc = program->insns.at[pc].next;
        const Insn *insn = &program->insns.at[pc];
        retry->polls_again |= pc == retry->poll->pc;
        if (pc == retry->poll->pc || block_at(program, pc)->doomed) return true;
        if (insn->form->effect == EFFECT_POLL && asks_the_same(retry->poll->insn, insn)) {
            set_constant(&constants, item(insn, 0, 0)->reg, &(Value){0});
            if (block_at(program, pc)->loop != NO_PC &&
                block_at(program, pc)->loop != block_at(program, retry->poll->pc)->loop)
                return false;
        } else if (insn->form->effect == EFFECT_BRANCH) {
            Value taken = known(1);
            if (insn->targets.count != 1) return false;
            if (insn->guard.kind && !insn->sliced) {
                pc = join_pc(program, pc) - 1;
            } else if (insn->guard.kind && !constant_of(&constants, &insn->guard, &taken)) {
                /* Either way may be taken: that one here, and the other as this loop goes on. */
                if (!comes_back(retry, insn->targets.at[0], constants)) return false;
            } else if (taken.bits) {
                pc = insn->targets.at[0] - 1;
            }
        } else if (insn->sliced) {
            if (insn->form->effect != EFFECT_NONE) return false;
            fold(retry, insn, &constants);
        }
    }
    return false;
}

PollKind poll_kind(const Step *step) {
    assert(step->form->effect == EFFECT_POLL);
    Insn *insn = &step->machine->program->insns.at[step->pc];
    if (insn->poll_kind != POLL_UNSEEN) return insn->poll_kind;
    Retry retry = {.poll = step};
    Constants failed = {.registers = {item(insn, 0, 0)->reg}, .count = 1};
    bool blocks = comes_back(&retry, step->pc + 1, failed) && retry.polls_again;
    VEC_EACH (reg, retry.written)
        VEC_EACH (use, insn->steering_uses) blocks &= *use != *reg;
    PollKind test = step->machine->extractor->without & SHORTCUT_PEEKS ? POLL_PROBES : POLL_PEEKS;
    insn->poll_kind = blocks ? POLL_BLOCKS : test;
    return insn->poll_kind;
}

void take_as_probe(Machine *machine, uint32_t pc) {
    machine->program->insns.at[pc].poll_kind = POLL_PROBES;
    restart_run(machine);
}

bool may_spin(const Step *step) {
    Program *program = step->machine->program;
    uint32_t header = block_at(program, step->pc)->loop;
    if (header == NO_PC) return false;
    if (step->form->effect == EFFECT_POLL || is_strong(step) || step->form->opcode == I_ATOM) return true;
    const Stretch *loop = stretch_of_loop(program, program->blocks.at[header].first);
    /* A weak load polls only in a loop that does nothing else. */
    return (!loop->polls || step->form->scope) && !(loop->effects & (EFFECT_BIT(STORE) | EFFECT_BIT(SYNC))) &&
           !stretch_live(program, loop)->count;
}

/* A register that the loop does not write holds what it does now. */
static void add_invariant(const Step *step, unsigned lane, const Stretch *loop, const Arg *arg, Constants *constants) {
    if (arg->kind != ARG_REGISTER || lists_register(&loop->written, arg->reg)) return;
    Value value = lane_value(&step->warp->registers[arg->reg], lane);
    set_constant(constants, arg->reg, &value);
}

/* Where the lane goes from the instruction at `pc`. NO_PC if that is not known, or if it has an effect. */
static uint32_t follow(Retry *retry, unsigned lane, const Stretch *loop, uint32_t pc, Constants *constants) {
    const Program *program = retry->poll->machine->program;
    const Insn *insn = &program->insns.at[pc];
    if (insn->form->effect == EFFECT_BRANCH) {
        if (insn->form->opcode != I_BRA || insn->targets.count != 1) return NO_PC;
        if (!insn->guard.kind) return insn->targets.at[0];
        if (!insn->sliced) return join_pc(program, pc);
        Value taken;
        add_invariant(retry->poll, lane, loop, &insn->guard, constants);
        if (!constant_of(constants, &insn->guard, &taken)) return NO_PC;
        return taken.bits ? insn->targets.at[0] : pc + 1;
    }
    if (!insn->sliced) return pc + 1;
    if (insn->form->effect != EFFECT_NONE) return NO_PC;
    for (unsigned index = 1; index < insn->operand_count; index++)
        if (operand(insn, index)->count == 1) add_invariant(retry->poll, lane, loop, item(insn, index, 0), constants);
    fold(retry, insn, constants);
    return pc + 1;
}

bool spin_rejects(const Step *step, unsigned lane, uint64_t bits) {
    Program *program = step->machine->program;
    const Insn *load = step->insn;
    const Stretch *loop = stretch_of_loop(program, step->pc);
    if (!loop || load->guard.kind || operand(load, 0)->count != 1 || load->defs.count != 1) return false;
    if (stretch_live(program, loop)->count) return false;

    Type type = step->form->types[0];
    Value loaded = as_type(step->terms, truncated(step->terms, known(bits), type.bits), type);
    loaded = truncated(step->terms, loaded, program->register_bits.at[load->defs.at[0]]);
    Constants constants = {0};
    set_constant(&constants, load->defs.at[0], &loaded);
    Retry retry = {.poll = step};
    for (uint32_t pc = step->pc + 1; pc < program->insns.count && retry.steps++ < MOST_RETRY_STEPS;) {
        pc = program->insns.at[pc].next;
        if (pc == step->pc) return true;
        if (block_at(program, pc)->loop != block_at(program, step->pc)->loop) return false;
        pc = follow(&retry, lane, loop, pc, &constants);
    }
    return false;
}

/* Lanes that left the loop and came back by an outer one differ in that loop's registers. */
static uint64_t loop_state(const Step *step, unsigned lane) {
    uint64_t hash = 0;
    const Stretch *nest = stretch_of_nest(step->machine->program, step->pc);
    const Indexes *live = stretch_live(step->machine->program, nest);
    VEC_EACH (reg, *live) {
        Value value = lane_value(&step->warp->registers[*reg], lane);
        hash = XXH3_64bits_withSeed(KEY(value.bits, value.term), hash);
    }
    return hash;
}

/* A round that changed nothing need not have happened. */
static void forget_round(Step *step) {
    Warp *record = step->warp->record;
    EACH_LANE (lane, step->lanes)
        for (size_t index = step->warp->polls[lane].first_op; index < record->ops.count; index++)
            record->ops.at[index].lanes &= ~LANE_BIT(lane);
    while (record->ops.count && !VEC_LAST(record->ops).lanes) record->ops.count--;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        step->warp->polls[lane].first_op = (uint32_t)MIN(step->warp->polls[lane].first_op, record->ops.count);
}

/* A loop's rounds are counted at the first of its polls that the lanes meet. */
static bool has_met_earlier_poll(const Step *step) {
    const Program *program = step->machine->program;
    uint32_t last_pc = step->warp->polls[first_lane(step->lanes)].pc;
    if (last_pc == NO_PC) return false;
    const Block *last = block_at(program, last_pc);
    const Block *here = block_at(program, step->pc);
    if (last->loop != here->loop) return false;
    return last == here ? last_pc < step->pc : last->order < here->order;
}

bool spins_in_vain(Step *step, const uint64_t seen[WARP_SIZE]) {
    RunningWarp *warp = step->warp;
    Program *program = step->machine->program;
    const Stretch *loop = stretch_of_loop(program, step->pc);
    assert(loop);
    if (has_met_earlier_poll(step)) return false;
    bool repeats = !(warp->acted & step->lanes);
    bool sees_the_same = true;
    Poll now[WARP_SIZE];
    EACH_LANE (lane, step->lanes) {
        /* A loop with several polls may be waiting for a change at any of them. */
        uint64_t version = loop->polls > 1 ? step->machine->progress.changes : seen[lane];
        now[lane] = (Poll){.pc = step->pc, .state = loop_state(step, lane), .seen = version};
        repeats &= warp->polls[lane].pc == step->pc && warp->polls[lane].state == now[lane].state;
        sees_the_same &= warp->polls[lane].seen == now[lane].seen;
    }
    if (repeats && !(warp->met & step->lanes)) forget_round(step);
    /* A scenario's own turns are rounds that it has seen run; only its last, the new one, may prove idle. */
    Machine *machine = step->machine;
    bool has_turn = keeps_to_turns(machine, warp->cta);
    if (repeats && sees_the_same && (!has_turn || is_last_turn(machine))) {
        if (has_turn) finish_turn(machine);
        machine->progress.moved |= has_turn;
        step->blocked = step->lanes;
        return true;
    }
    EACH_LANE (lane, step->lanes) {
        warp->polls[lane] = now[lane];
        warp->polls[lane].first_op = (uint32_t)warp->record->ops.count;
    }
    warp->acted &= ~step->lanes;
    warp->met &= ~step->lanes;
    warp->yielded = true;
    return false;
}
