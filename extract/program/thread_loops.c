#include "extract/program/thread_loops.h"

#include "extract/program/live.h"
#include "extract/program/stretch.h"
#include "extract/program/uses.h"

#include <assert.h>

enum { MOST_BLOCKS = 256 };

typedef struct {
    Arena *arena;
    const Program *program;
    uint32_t last;      /* the block of the branch */
    Indexes blocks;     /* of a round */
    Indexes spine;      /* the arithmetic that runs exactly once in each round, in order */
    Map definers;       /* by register: how many the round has */
    Map place_in_spine; /* by register: 1 + that of its definer */
    ThreadLoop *loop;
} Finder;

/* Adds the blocks that can follow those in the list before the round ends. False if they are too many. */
static bool add_followers(const Finder *f, Indexes *blocks) {
    for (size_t index = 0; index < blocks->count && blocks->count < MOST_BLOCKS; index++) {
        if (blocks->at[index] == f->last) continue;
        VEC_EACH (next, f->program->blocks.at[blocks->at[index]].successors)
            if (!lists_register(blocks, *next)) VEC_PUSH(f->arena, *blocks, *next);
    }
    return blocks->count < MOST_BLOCKS;
}

static bool can_repeat(const Finder *f, uint32_t block) {
    if (block == f->last) return false;
    Indexes later = {0};
    VEC_EACH (next, f->program->blocks.at[block].successors) VEC_PUSH(f->arena, later, *next);
    return !add_followers(f, &later) || lists_register(&later, block);
}

/* In shared memory, only what is the same in any order of the rounds. */
static bool is_private(const Insn *insn) {
    StateSpace space = insn->form->spaces[0];
    switch (insn->form->opcode) {
    case I_LD: return space == STATE_GLOBAL || space == STATE_PARAM || space == STATE_CONST || space == STATE_SHARED;
    case I_ST: return space == STATE_GLOBAL;
    case I_RED:
    case I_ATOM:
        if (insn->needs_data) return false;
        return space == STATE_GLOBAL || (space == STATE_SHARED && !has(insn->form, W_exch) && !has(insn->form, W_cas));
    case I_BRA: return true;
    default: return insn->form->effect == EFFECT_NONE;
    }
}

/* False if a round may leave by another way, or do what other threads could notice. */
static bool find_round(Finder *f) {
    const Program *program = f->program;
    VEC_PUSH(f->arena, f->blocks, program->insns.at[f->loop->start].block);
    if (!add_followers(f, &f->blocks) || !lists_register(&f->blocks, f->last)) return false;
    if (lists_register(&f->blocks, program->insns.at[exit_pc(program)].block)) return false;
    VEC_EACH (block, f->blocks)
        for (uint32_t pc = program->blocks.at[*block].first; pc < program->blocks.at[*block].end; pc++) {
            const Insn *insn = &program->insns.at[pc];
            if (insn->tracked || insn->never_ends || (insn->sliced && !is_private(insn))) return false;
            VEC_EACH (def, insn->defs)
                if (++*map_slot(f->arena, &f->definers, KEY(*def)) == 1 && program->needed[*def])
                    VEC_PUSH(f->arena, f->loop->written, *def);
        }
    return true;
}

static bool is_plain_arithmetic(const Finder *f, const Insn *insn) {
    if (!insn->sliced || insn->guard.kind || insn->form->effect != EFFECT_NONE || !insn->form->understood) return false;
    VEC_EACH (def, insn->defs)
        if (map_get(&f->definers, KEY(*def)) != 1) return false;
    return true;
}

/* Every way through a round passes the join of each block, and the join of that. */
static void find_spine(Finder *f) {
    const Program *program = f->program;
    for (uint32_t block = f->blocks.at[0]; lists_register(&f->blocks, block); block = program->blocks.at[block].join) {
        const Block *own = &program->blocks.at[block];
        for (uint32_t pc = can_repeat(f, block) ? own->end : own->first; pc < own->end; pc++) {
            if (!is_plain_arithmetic(f, &program->insns.at[pc])) continue;
            VEC_PUSH(f->arena, f->spine, pc);
            VEC_EACH (def, program->insns.at[pc].defs)
                *map_slot(f->arena, &f->place_in_spine, KEY(*def)) = (uint32_t)f->spine.count;
        }
        if (block == f->last) return;
    }
}

static bool is_invariant(const Finder *f, const Arg *arg) {
    if (arg->kind == ARG_REGISTER) return !map_get(&f->definers, KEY(arg->reg));
    return arg->kind != ARG_SPECIAL || arg->reg <= S_NCTAID;
}

/* The operand that a move copies, or to which an invariant is added; or NULL. */
static const Arg *follow_increment(const Finder *f, const Insn *insn, Induction *induction) {
    const Form *form = insn->form;
    unsigned bits = f->program->register_bits.at[induction->reg];
    bool is_whole = form->types[0].class <= TYPE_SIGNED && form->types[0].bits == bits && insn->defs.count == 1;
    if (!is_whole || operand(insn, 1)->count != 1) return NULL;
    if (form->opcode == I_MOV) return item(insn, 1, 0);
    if ((form->opcode != I_ADD && form->opcode != I_SUB) || form_says(form, "sat")) return NULL;
    unsigned amount = form->opcode == I_ADD && is_invariant(f, item(insn, 1, 0)) ? 1 : 2;
    if (!is_invariant(f, item(insn, amount, 0))) return NULL;
    VEC_PUSH(f->arena, induction->increments, (Increment){item(insn, amount, 0), form->opcode == I_SUB});
    return item(insn, 3 - amount, 0);
}

/* Goes back through the spine from the register's definer, to where its old value is read. */
static bool is_induction(const Finder *f, Induction *induction) {
    uint32_t place = map_get(&f->place_in_spine, KEY(induction->reg));
    while (place) {
        assert(place <= f->spine.count && f->spine.at);
        const Arg *source = follow_increment(f, &f->program->insns.at[f->spine.at[place - 1]], induction);
        if (!source || source->kind != ARG_REGISTER) return false;
        if (source->reg == induction->reg) return true;
        uint32_t earlier = map_get(&f->place_in_spine, KEY(source->reg));
        place = earlier < place ? earlier : 0;
    }
    return false;
}

static bool reads_only(const Finder *f, const Insn *insn, const Indexes *steady) {
    for (uint32_t index = 1; index < insn->operand_count; index++)
        for (unsigned element = 0; element < operand(insn, index)->count; element++) {
            const Arg *arg = item(insn, index, element);
            if (!is_invariant(f, arg) && (arg->kind != ARG_REGISTER || !lists_register(steady, arg->reg))) return false;
        }
    bool may_read_carry =
        lists_register(&insn->data_uses, f->program->carry) || lists_register(&insn->steering_uses, f->program->carry);
    return !may_read_carry;
}

/* False if something else than the inductions decides whether the loop goes on. */
static bool find_exit_test(const Finder *f, const Arg *guard) {
    Indexes steady = {0};
    VEC_EACH (induction, f->loop->inductions) VEC_PUSH(f->arena, steady, induction->reg);
    VEC_EACH (pc, f->spine) {
        const Insn *insn = &f->program->insns.at[*pc];
        if (!reads_only(f, insn, &steady)) continue;
        VEC_PUSH(f->arena, f->loop->exit_test, *pc);
        VEC_EACH (def, insn->defs) VEC_PUSH(f->arena, steady, *def);
    }
    return lists_register(&steady, guard->reg);
}

const ThreadLoop *find_thread_loop(Arena *arena, const Program *program, uint32_t branch) {
    const Insn *insn = &program->insns.at[branch];
    if (insn->form->opcode != I_BRA || insn->guard.kind != ARG_REGISTER || !can_leave_loop(program, branch))
        return NULL;
    uint32_t header = block_at(program, branch)->loop;
    bool stays_if = is_within_loop(program, header, insn->targets.at[0]);
    if (stays_if == is_within_loop(program, header, branch + 1)) return NULL;
    ThreadLoop *loop = NEW(arena, ThreadLoop);
    *loop = (ThreadLoop){stays_if, .start = stays_if ? insn->targets.at[0] : branch + 1};
    Finder f = {arena, program, insn->block, .loop = loop};
    if (!find_round(&f)) return NULL;
    find_spine(&f);
    VEC_EACH (reg, loop->written) {
        Induction induction = {.reg = *reg};
        if (is_induction(&f, &induction))
            VEC_PUSH(arena, loop->inductions, induction);
        else if (register_is_live(program, loop->start, *reg))
            VEC_PUSH(arena, loop->carried, *reg);
        if (register_is_live(program, join_pc(program, branch), *reg)) VEC_PUSH(arena, loop->results, *reg);
    }
    return find_exit_test(&f, &insn->guard) ? loop : NULL;
}
