/* Follows the registers that hold a load's result along every way from it, until a use or a release is met. */
#include "extract/program/pending.h"

#include "extract/program/uses.h"
#include <glib.h>
#include <string.h>

typedef uint64_t *Registers; /* a bit each */

typedef struct PendingState {
    uint32_t pc;
    Indexes registers;
} PendingState;

typedef struct {
    const Program *program;
    Arena *arena;
    size_t words;
    uint32_t target;    /* the release where the walk ends; NO_PC to go on to the exit */
    Registers *entries; /* by block */
    Indexes worklist;
    Registers at_target;
    Indexes uses; /* the instructions at which some way ends */
} Walk;

bool may_release(const Insn *insn) {
    Opcode opcode = insn->form->opcode;
    if (opcode == I_CLUSTER_BAR) return has(insn->form, W_arrive);
    return opcode == I_BAR || opcode == I_BAR_RED || opcode == I_MBAR_ARRIVE || opcode == I_MBAR_DROP ||
           (opcode >= I_BULK_COPY && opcode <= I_TENSOR_REDUCE) || opcode == I_TRY_CANCEL || opcode == I_TMEM_COMMIT;
}

static bool holds(const uint64_t *set, uint32_t reg) { return set[reg / 64] >> reg % 64 & 1; }

static bool holds_any(const uint64_t *set, const Indexes *registers) {
    VEC_EACH (reg, *registers)
        if (holds(set, *reg)) return true;
    return false;
}

/* Returns whether `into` has grown. */
static bool unite(Walk *walk, Registers *into, const uint64_t *set) {
    if (!*into) *into = NEW_ARRAY(walk->arena, uint64_t, walk->words);
    uint64_t added = 0;
    for (size_t word = 0; word < walk->words; word++) {
        added |= set[word] & ~(*into)[word];
        (*into)[word] |= set[word];
    }
    return added;
}

static void walk_block(Walk *walk, uint32_t pc, Registers set) {
    const Block *block = block_at(walk->program, pc);
    for (; pc < block->end; pc++) {
        const Insn *insn = &walk->program->insns.at[pc];
        bool reads = holds_any(set, &insn->steering_uses) || holds_any(set, &insn->data_uses);
        if (reads && !computes_from_operands(insn)) {
            VEC_PUSH(walk->arena, walk->uses, pc);
            return;
        }
        if (pc == walk->target) unite(walk, &walk->at_target, set);
        if (pc == walk->target || (walk->target != NO_PC && may_release(insn) && !insn->guard.kind)) return;
        VEC_EACH (reg, insn->defs) {
            if (!insn->guard.kind) set[*reg / 64] &= ~(UINT64_C(1) << *reg % 64);
            set[*reg / 64] |= (uint64_t)reads << *reg % 64;
        }
    }
    VEC_EACH (successor, block->successors)
        if (unite(walk, &walk->entries[*successor], set)) VEC_PUSH(walk->arena, walk->worklist, *successor);
}

static Walk walk_from(const Program *program, Arena *arena, const PendingState *state, uint32_t target) {
    Walk walk = {program, arena, program->register_bits.count / 64 + 1, target,
                 .entries = NEW_ARRAY(arena, Registers, program->blocks.count)};
    Registers set = NEW_ARRAY(arena, uint64_t, walk.words);
    VEC_EACH (reg, state->registers) set[*reg / 64] |= UINT64_C(1) << *reg % 64;
    walk_block(&walk, state->pc + 1, set);
    while (walk.worklist.count && !(target == NO_PC && walk.uses.count)) {
        uint32_t block = walk.worklist.at[--walk.worklist.count];
        memcpy(set, walk.entries[block], walk.words * sizeof *set);
        walk_block(&walk, program->blocks.at[block].first, set);
    }
    return walk;
}

static Pending intern(Program *program, uint32_t pc, Indexes registers) {
    Indexes key = {0};
    VEC_EACH (reg, registers) VEC_PUSH(program->arena, key, *reg);
    VEC_PUSH(program->arena, key, pc);
    uint32_t *slot = map_slot(program->arena, &program->pending_index, key.at, key.count * sizeof *key.at);
    if (!*slot) {
        VEC_PUSH(program->arena, program->pendings, (PendingState){pc, {key.at, registers.count, registers.count}});
        *slot = (uint32_t)program->pendings.count;
    }
    return *slot;
}

Pending pending_after_load(Program *program, uint32_t pc) {
    Insn *insn = &program->insns.at[pc];
    if (!insn->pending) insn->pending = intern(program, pc, insn->defs);
    return insn->pending;
}

Pending pending_at_release(Program *program, Pending pending, uint32_t pc) {
    uint32_t known = map_get(&program->pending_moves, KEY(pending, pc));
    if (known) return known - 1;
    Arena *arena = arena_new();
    Walk walk = walk_from(program, arena, &program->pendings.at[pending - 1], pc);
    VEC_EACH (use, walk.uses) *map_slot(program->arena, &program->pending_uses, KEY(pending, *use)) = 1;
    PendingState next = {.pc = pc};
    for (uint32_t reg = 0; walk.at_target && reg < program->register_bits.count; reg++)
        if (holds(walk.at_target, reg)) VEC_PUSH(arena, next.registers, reg);
    /* A result that is never used may be anything. */
    bool matters = next.registers.count && walk_from(program, arena, &next, NO_PC).uses.count;
    Pending result = matters ? intern(program, pc, next.registers) : 0;
    arena_free(arena);
    *map_slot(program->arena, &program->pending_moves, KEY(pending, pc)) = result + 1;
    return result;
}

bool pending_is_used_at(const Program *program, Pending pending, uint32_t pc) {
    return map_get(&program->pending_uses, KEY(pending, pc));
}

/* Whether a wgmma takes the register, or a copy of it, in the same block and before any commit or release. */
static bool reaches_wgmma(const Program *program, Arena *arena, uint32_t pc, uint32_t reg) {
    Indexes copies = {0};
    VEC_PUSH(arena, copies, reg);
    for (uint32_t end = block_at(program, pc)->end; ++pc < end;) {
        const Insn *insn = &program->insns.at[pc];
        if (insn->form->opcode == I_WGMMA_GROUP || may_release(insn)) return false;
        bool reads = false;
        size_t kept = 0;
        VEC_EACH (copy, copies) {
            for (uint32_t index = 1; index < insn->operand_count; index++)
                reads |= names_register(&insn->operands[index], *copy);
            if (!lists_register(&insn->defs, *copy)) copies.at[kept++] = *copy;
        }
        copies.count = kept;
        if (!reads || insn->guard.kind) continue;
        if (insn->form->opcode == I_WGMMA) return true;
        if (insn->form->opcode == I_MOV)
            VEC_EACH (copy, insn->defs) VEC_PUSH(arena, copies, *copy);
    }
    return false;
}

void find_wgmma_operands(Program *program) {
    if (!program->has[I_WGMMA]) return;
    Arena *arena = arena_new();
    VEC_EACH (insn, program->insns) {
        const Form *form = insn->form;
        insn->feeds_wgmma = form->effect == EFFECT_LOAD && form->spaces[0] == STATE_SHARED && insn->defs.count;
        VEC_EACH (reg, insn->defs)
            insn->feeds_wgmma =
                insn->feeds_wgmma && reaches_wgmma(program, arena, (uint32_t)(insn - program->insns.at), *reg);
    }
    arena_free(arena);
}
