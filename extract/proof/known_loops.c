/* Loops whose length is known. A short one is unrolled within an edge. A long one is closed as any other is, for which
 * each round must leave a fact such as "the counter is below the limit". So its comparisons are *blurred*: they get a
 * term that only a premise says is zero. */
#include "extract/machine/registers.h"
#include "extract/program/stretch.h"
#include "extract/program/uses.h"
#include "extract/proof/prover.h"

enum { MOST_BRISK_ROUNDS = 32 };
enum { MOST_KNOWN_ROUNDS = 200, MOST_CHOSEN_ROUNDS = 4, MOST_CHOICES_OF_KNOWN_LOOP = 10, DEEPEST_LOGIC = 4 };

/* The instruction before `pc` in its block that sets the predicate for sure, or NO_PC. */
static uint32_t nearest_definer(const Program *program, uint32_t pc, uint32_t predicate) {
    for (uint32_t earlier = pc; earlier-- > block_at(program, pc)->first;)
        if (lists_register(&program->insns.at[earlier].defs, predicate))
            return program->insns.at[earlier].guard.kind ? NO_PC : earlier;
    return NO_PC;
}

static bool blur_definers(Proof *proof, uint32_t user, uint32_t predicate, unsigned depth);

/* A scheduler keeps in a register whether a tile is valid. The test that has set it is the one with the counter. */
static bool blur_choosers(Proof *proof, uint32_t user, uint32_t reg, unsigned depth) {
    Program *program = proof->machine.program;
    bool is_news = false;
    VEC_EACH (pc, program->definers[reg]) {
        const Insn *insn = &program->insns.at[*pc];
        Opcode opcode = insn->form->opcode;
        bool is_copy = opcode == I_MOV || opcode == I_AND || opcode == I_CVT;
        if (is_copy && depth && program->definers[reg].count == 1 && insn->steering_uses.count == 1)
            is_news |= blur_choosers(proof, user, insn->steering_uses.at[0], depth - 1);
        if (opcode != I_MOV || insn->steering_uses.count) continue;
        VEC_EACH (controller, block_at(program, *pc)->controllers) {
            uint32_t branch = program->blocks.at[*controller].end - 1;
            if (program->blocks.at[*controller].join != program->insns.at[user].block) continue;
            if (program->insns.at[branch].form->opcode != I_BRA || can_leave_loop(program, branch)) continue;
            program->insns.at[branch].must_split = true;
            is_news |= blur_definers(proof, branch, program->insns.at[branch].guard.reg, 0);
        }
    }
    return is_news;
}

/* Returns whether it has found a comparison that was not yet blurred. */
static bool blur_definers(Proof *proof, uint32_t user, uint32_t predicate, unsigned depth) {
    const Program *program = proof->machine.program;
    uint32_t nearest = nearest_definer(program, user, predicate);
    bool is_news = false;
    VEC_EACH (pc, program->definers[predicate]) {
        if (nearest != NO_PC && *pc != nearest) continue;
        const Insn *insn = &program->insns.at[*pc];
        if (insn->form->opcode == I_SETP && !(proof->traits[*pc] & IS_BLURRED)) {
            proof->traits[*pc] |= IS_BLURRED;
            is_news = true;
        }
        VEC_EACH (reg, insn->steering_uses)
            if (depth && insn->form->opcode == I_SETP && is_first_try(proof))
                is_news |= blur_choosers(proof, *pc, *reg, DEEPEST_LOGIC);
        VEC_EACH (reg, insn->data_uses)
            if (depth && program->register_bits.at[*reg] == 1) is_news |= blur_definers(proof, *pc, *reg, depth - 1);
    }
    return is_news;
}

static bool blur_branch(Proof *proof, uint32_t pc) {
    return blur_definers(proof, pc, proof->machine.program->insns.at[pc].guard.reg, DEEPEST_LOGIC);
}

static bool synchronizes(Program *program, uint32_t branch) {
    return stretch_of_loop(program, branch)->effects & (EFFECT_BIT(BARRIER) | EFFECT_BIT(POLL) | EFFECT_BIT(SYNC));
}

static bool fetches(const Program *program, uint32_t branch) {
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        const Form *form = program->insns.at[pc].form;
        bool is_bulk = form->opcode == I_BULK_COPY || form->opcode == I_TENSOR_COPY;
        bool is_fetch = form->opcode == I_CP_ASYNC || (is_bulk && form->spaces[0] != STATE_GLOBAL);
        if (is_fetch && is_within_loop(program, block_at(program, branch)->loop, pc)) return true;
    }
    return false;
}

/* The loops of other warps that keep step with a long one need facts too, and so do those over a CTA's tiles. Returns
 * the branch at which to pause. A producer that pauses does not run ahead, which would take more nodes. */
static uint32_t blur_companions(Proof *proof, const KnownRounds *rounds) {
    Program *program = proof->machine.program;
    uint32_t leader = rounds->longest_at;
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        if (!is_loop_exit(program, pc) || !synchronizes(program, pc)) continue;
        bool keeps_step = false;
        for (uint32_t actor = 0; actor < actor_count(proof); actor++)
            keeps_step |= 2 * map_get(&proof->run.streaks, KEY(actor, pc)) >= rounds->longest;
        bool is_over_tiles = !proof_takes_tiles(proof) && proof->unknowns.clusters > 1 && loop_depth(program, pc) == 1;
        if (keeps_step || is_over_tiles) blur_branch(proof, pc);
        if (keeps_step && fetches(program, pc) && !fetches(program, leader) && !(proof->traits[pc] & ENDS_LONG_LOOP))
            leader = pc;
    }
    return leader;
}

static void count_round(Step *step, bool stays) {
    Proof *proof = proof_of(step);
    uint32_t actor = actor_of(proof, step->warp);
    KnownRounds *rounds = &proof->run.rounds[actor];
    uint32_t *streak = map_slot(proof->run.arena, &proof->run.streaks, KEY(actor, step->pc));
    *streak = stays ? *streak + 1 : 0;
    if (*streak > rounds->longest) *rounds = (KnownRounds){rounds->total, rounds->chosen, *streak, step->pc};
    if (!stays) return;
    bool is_long =
        proof->request.is_brisk && *streak >= MOST_BRISK_ROUNDS && synchronizes(step->machine->program, step->pc);
    if (is_long) *rounds = (KnownRounds){.longest = *streak, step->pc};
    if (!is_long && ++rounds->total < MOST_KNOWN_ROUNDS) return;
    proof->traits[proof->request.is_brisk ? blur_companions(proof, rounds) : rounds->longest_at] |= ENDS_LONG_LOOP;
    blur_branch(proof, rounds->longest_at);
    restart_run(step->machine);
}

/* Another branch of each round may settle whether the loop goes on, so that its own is never open. Or data steers the
 * rounds of a known loop, and the edges would double with each. */
static bool chooses_in_each_round(Step *step) {
    Proof *proof = proof_of(step);
    EdgeRun *run = &proof->run;
    bool is_known = !read_arg(step, &step->insn->guard, first_lane(step->lanes)).term;
    uint32_t *choices = map_slot(run->arena, &run->choices_seen, KEY(actor_of(proof, step->warp), step->pc));
    bool has_chosen = *choices && *choices <= run->choices;
    *choices = (uint32_t)run->choices + 1;
    if (is_known && run->choices <= MOST_CHOICES_OF_KNOWN_LOOP) return false;
    return has_chosen && ++run->rounds[actor_of(proof, step->warp)].chosen > MOST_CHOSEN_ROUNDS;
}

bool ends_long_loop(Step *step, bool stays, bool is_open) {
    Proof *proof = proof_of(step);
    uint8_t *traits = &proof->traits[step->pc];
    if (*traits & ENDS_LONG_LOOP) return stays;
    Value guard = read_arg(step, &step->insn->guard, first_lane(step->lanes));
    if (stays && chooses_in_each_round(step)) {
        *traits |= ENDS_LONG_LOOP;
        if (!guard.term) blur_branch(proof, step->pc);
        restart_run(step->machine);
    }
    /* The cases of a size start above 0, so the first rounds of their loops are known. */
    if (is_open && (proof->cases.size || !proof_is_of_data(step, guard))) *traits |= SEEN_OPEN;
    if (stays && !guard.term) *traits |= SEEN_KNOWN;
    /* A short loop around an open one has its counter widened, and would lose its limit without facts. */
    if (*traits & SEEN_OPEN && *traits & SEEN_KNOWN && blur_branch(proof, step->pc)) restart_run(step->machine);
    if (!is_open) count_round(step, stays);
    return false;
}

Value proof_hidden_zero(const Step *step) {
    Proof *proof = proof_of(step);
    return proof->traits[step->pc] & IS_BLURRED ? hidden_zero(&proof->unknowns) : known(0);
}

bool is_blurred(Proof *proof, Value value) {
    if (!proof->unknowns.has_known_limits) return false;
    Indexes leaves = {0};
    term_leaves(proof->unknowns.terms, proof->run.arena, value, &leaves);
    return lists_register(&leaves, hidden_leaf(&proof->unknowns).term);
}

void slow_blurred_comparisons(Proof *proof) {
    Program *program = proof->machine.program;
    Terms *terms = proof->unknowns.terms;
    bool has_any = false;
    for (uint32_t pc = 0; pc < program->insns.count; pc++) {
        if (!(proof->traits[pc] & IS_BLURRED)) continue;
        program->insns.at[pc].quick = 0;
        has_any = true;
    }
    proof->unknowns.has_known_limits = has_any;
    Value premise = apply_to(terms, T_EQ, hidden_zero(&proof->unknowns), 0);
    bool is_listed = proof->premises.count && same_value(VEC_LAST(proof->premises), premise);
    if (has_any && !is_listed) VEC_PUSH(proof->arena, proof->premises, premise);
}
