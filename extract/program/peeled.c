#include "extract/program/peeled.h"

#include "extract/program/uses.h"

enum { LONGEST_PAUSE = 16 };

/* Three instructions in a row: a strong read, a comparison of its result, and a branch on that. */
enum { READ, COMPARISON, BRANCH, POLL_LENGTH };

static bool is_strong_read(const Insn *insn) {
    const Form *form = insn->form;
    const Arg *addend = item(insn, 2, 0);
    bool adds_nothing = form->opcode == I_ATOM && has(form, W_add) && addend->kind == ARG_IMMEDIATE && !addend->value &&
                        !(form->order & ORDER_RELEASE);
    return (form->opcode == I_LD || adds_nothing) && form->scope && !insn->guard.kind && insn->defs.count == 1;
}

static bool is_register(const Arg *arg, uint32_t reg) { return arg->kind == ARG_REGISTER && arg->reg == reg; }

static bool is_poll(const Insn *poll) {
    const Insn *comparison = &poll[COMPARISON];
    if (!is_strong_read(&poll[READ]) || comparison->form->opcode != I_SETP || comparison->guard.kind) return false;
    if (comparison->operand_count != 3 || comparison->defs.count != 1) return false;
    if (comparison->form->types[0].class > TYPE_SIGNED) return false;
    return poll[BRANCH].form->opcode == I_BRA && is_register(&poll[BRANCH].guard, comparison->defs.at[0]);
}

static bool is_same_arg(const Arg *a, const Arg *b) {
    return a->kind == b->kind && a->reg == b->reg && a->value == b->value && a->negated == b->negated;
}

/* The outcomes of a comparison for which a poll's branch is taken, a bit each. 0 if that is not known. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, ALWAYS = 7 };

static unsigned taken_when(const Insn *poll) {
    static const struct {
        Word word;
        unsigned outcomes;
    } relations[] = {{W_eq, IF_EQUAL},           {W_ne, IF_LESS | IF_GREATER}, {W_lt, IF_LESS},
                     {W_le, IF_LESS | IF_EQUAL}, {W_gt, IF_GREATER},           {W_ge, IF_GREATER | IF_EQUAL}};
    for (size_t index = 0; index < LENGTH(relations); index++)
        if (has(poll[COMPARISON].form, relations[index].word))
            return relations[index].outcomes ^ (poll[BRANCH].guard.negated ? ALWAYS : 0);
    return 0;
}

/* Whether the first branches on just those values on which the second does not. */
static bool are_opposites(const Insn *first, const Insn *second) {
    if (first->form != second->form || operand(first, 1)->count != 1 || operand(second, 1)->count != 1) return false;
    if (!is_same_arg(item(first, 1, 0), item(second, 1, 0)) || operand(first, 1)->offset != operand(second, 1)->offset)
        return false;
    Type a = first[COMPARISON].form->types[0];
    Type b = second[COMPARISON].form->types[0];
    if (a.class != b.class || a.bits != b.bits) return false;
    for (unsigned index = 1; index <= 2; index++) {
        const Arg *own = item(&first[COMPARISON], index, 0);
        const Arg *other = item(&second[COMPARISON], index, 0);
        bool is_loaded = is_register(own, first->defs.at[0]);
        if (is_loaded != is_register(other, second->defs.at[0])) return false;
        if (!is_loaded && !is_same_arg(own, other)) return false;
    }
    return taken_when(first) && taken_when(second) && (taken_when(first) ^ taken_when(second)) == ALWAYS;
}

static bool reads_register(const Insn *insn, uint32_t reg) {
    return lists_register(&insn->steering_uses, reg) || lists_register(&insn->data_uses, reg) ||
           is_register(&insn->guard, reg);
}

/* Whether only the instructions from `first` up to `end` read what one of them writes. */
static bool keeps_results(const Program *program, const Insn *writer, const Insn *first, const Insn *end) {
    VEC_EACH (reg, writer->defs)
        VEC_EACH (insn, program->insns)
            if ((insn < first || insn >= end) && reads_register(insn, *reg)) return false;
    return true;
}

/* The poll that ends the loop at `head`, if all before it only passes time. Otherwise NULL. */
static const Insn *poll_after_pause(const Program *program, const Insn *head) {
    const Insn *poll = head;
    const Insn *last = &VEC_LAST(program->insns);
    while (poll < head + LONGEST_PAUSE && poll < last && poll->form->effect == EFFECT_NONE && !is_strong_read(poll)) {
        if (poll->form->opcode != I_NANOSLEEP && (poll->form->opcode < I_MOV || poll->form->opcode > I_CVT))
            return NULL;
        poll++;
    }
    if (poll + BRANCH >= last || !is_poll(poll)) return NULL;
    if (&program->insns.at[poll[BRANCH].targets.at[0]] != head) return NULL;
    for (const Insn *pause = head; pause < poll; pause++)
        if (!keeps_results(program, pause, head, poll)) return NULL;
    return poll;
}

static bool is_jumped_to(const Program *program, uint32_t pc) {
    VEC_EACH (insn, program->insns)
        VEC_EACH (target, insn->targets)
            if (*target == pc) return true;
    return false;
}

/* Whether the code after the loop gets the same registers from either poll. */
static bool leave_the_same(const Program *program, const Insn *peeled, const Insn *looped) {
    if (!keeps_results(program, &peeled[COMPARISON], peeled, peeled + POLL_LENGTH)) return false;
    if (!keeps_results(program, &looped[COMPARISON], looped, looped + POLL_LENGTH)) return false;
    /* A read into its own address would look elsewhere the next time. */
    if (reads_register(peeled, peeled->defs.at[0]) || reads_register(looped, looped->defs.at[0])) return false;
    if (peeled->defs.at[0] == looped->defs.at[0]) return true;
    return keeps_results(program, peeled, peeled, peeled + POLL_LENGTH) &&
           keeps_results(program, looped, looped, looped + POLL_LENGTH);
}

static bool is_peeled(const Program *program, uint32_t pc) {
    const Insn *peeled = &program->insns.at[pc];
    if (!is_poll(peeled)) return false;
    const Insn *looped = poll_after_pause(program, peeled + POLL_LENGTH);
    if (!looped || &program->insns.at[peeled[BRANCH].targets.at[0]] != looped + POLL_LENGTH) return false;
    if (is_jumped_to(program, pc + COMPARISON) || is_jumped_to(program, pc + BRANCH)) return false;
    return are_opposites(peeled, looped) && leave_the_same(program, peeled, looped);
}

void program_fold_peeled_spins(Program *program, const Form *jump) {
    for (uint32_t pc = 0; pc + POLL_LENGTH < program->insns.count; pc++) {
        if (!is_peeled(program, pc)) continue;
        for (uint32_t own = pc; own < pc + POLL_LENGTH; own++) {
            Insn *insn = &program->insns.at[own];
            *insn = (Insn){.form = jump};
            VEC_PUSH(program->arena, insn->targets, own + 1);
        }
    }
}
