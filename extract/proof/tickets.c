/* A counter that hands out tiles is like launch control: each ticket is a tile that no other draw gets. It may be any,
 * whatever the cluster has drawn before, and it acquires nothing. */
#include "extract/instructions/handlers.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/registers.h"
#include "extract/proof/prover.h"
#include "extract/terms/narrowing.h"

static bool reads_index(const Program *program) {
    VEC_EACH (insn, program->insns)
        if (insn->sliced && (names_special(insn, S_CTAID) || names_special(insn, S_CLUSTERID))) return true;
    return false;
}

bool allow_tickets(Proof *proof, const Extractor *model) {
    if (model->flags.count > sizeof(uint64_t) || model->program->has[I_TRY_CANCEL]) return false;
    VEC_EACH (key, model->flag_keys)
        if (*key < GLOBAL_START || *key >= GLOBAL_END) return false;
    proof->counter = NEW(proof->arena, TileCounter);
    /* Most kernels take their own index as the first tile, and add the size of the grid to each ticket. */
    proof->counter->first_tile = reads_index(model->program) ? proof->unknowns.clusters : 0;
    proof->unknowns.clusters = proof->counter->end = proof->counter->first_tile + MOST_PROVED_TICKETS;
    return true;
}

/* With tiles that end where the kernel's do, their coordinates are small terms that do not seem to wrap. */
bool learns_last_tile(Step *step, Value condition) {
    Proof *proof = proof_of(step);
    const Program *program = step->machine->program;
    if (!proof->request.is_brisk || !proof->counter || proof->unknowns.clusters < proof->counter->end) return false;
    if (block_at(program, step->pc)->loop != NO_PC && !is_loop_exit(program, step->pc)) return false;
    Indexes leaves = {0};
    term_leaves(step->terms, proof->run.arena, condition, &leaves);
    if (leaves.count != 1 || !is_tile(&step->terms->all.at[leaves.at[0]])) return false;
    for (int truth = 0; truth < 2; truth++) {
        Value way = truth ? condition : negation(step->terms, condition);
        NarrowedRange range = narrowed_range(step->terms, &(Values){&way, 1, 1}, leaves.at[0]);
        if (range.low || range.width <= proof->counter->first_tile || range.width + 2 >= proof->counter->end) continue;
        proof->unknowns.most_wins = proof->unknowns.clusters = range.width + 1;
        restart_run(step->machine);
        return true;
    }
    return false;
}

/* A ticket past the last tile is no tile, so nothing that is written for it has an owner. */
static Value drawn_tile(Step *step) {
    Proof *proof = proof_of(step);
    const TileCounter *counter = proof->counter;
    uint64_t tiles = proof->unknowns.clusters;
    uint32_t nth = proof->run.wins++;
    if (tiles < counter->end && !wins_another(proof))
        return apply_to(step->terms, T_ADD, spare_ticket_value(&proof->unknowns, nth, counter->end - tiles), tiles);
    Value tile = won_tile_value(&proof->unknowns, nth);
    if (counter->first_tile)
        learn_fact(step, negation(step->terms, apply_to(step->terms, T_ULT, tile, counter->first_tile)));
    return tile;
}

static bool is_one_addition(const Step *step) {
    const Form *form = step->form;
    bool is_word = form->types[0].class <= TYPE_SIGNED && (form->types[0].bits == 32 || form->types[0].bits == 64);
    return has(form, W_add) && is_word && form->scope >= SCOPE_GPU && lane_count(step->lanes) == 1 && !is_guarded(step);
}

/* False unless all draws add one amount to one word. */
static bool note_draw(TileCounter *counter, Step *step, uint64_t address) {
    unsigned bits = step->form->types[0].bits;
    Value amount = truncated(step->terms, read_operand(step, 2, first_lane(step->lanes)), bits);
    if (!is_one_addition(step) || amount.term || !amount.bits) return false;
    if (!counter->amount) {
        counter->bytes = interval_at(address, bits / 8);
        counter->amount = amount.bits;
    }
    return counter->bytes.start == address && counter->bytes.end == address + bits / 8 &&
           counter->amount == amount.bits;
}

void proof_atomic(Step *step) {
    if (guesses_flag(step)) return;
    Proof *proof = proof_of(step);
    TileCounter *counter = proof->counter;
    Terms *t = step->terms;
    Value address = address_of(step, 1, first_lane(step->lanes));
    bool is_global = !address.term && address.bits >= GLOBAL_START && area_at(proof->extractor, address.bits) &&
                     (step->form->spaces[0] == STATE_GLOBAL || step->form->spaces[0] == STATE_GENERIC);
    if (!counter || !is_global || !step->insn->needs_data) return run_atomic(step);
    if (!note_draw(counter, step, address.bits))
        return decline(proof, step->pc, "this does more than draw the next ticket of one counter");
    if (!counter->first_tile && reads_index(step->machine->program))
        return decline(proof, step->pc, "the cluster's own index matters only after some of these tickets");
    Value start = launch_value(step->machine, address.bits, step->form->types[0].bits / 8);
    if (start.term) return decline(proof, step->pc, "it is not known where this counter starts");
    Value tile = drawn_tile(step);
    Value taken = apply_to(t, T_MUL, apply_to(t, T_SUB, tile, counter->first_tile), counter->amount);
    Value ticket = truncated(t, apply(t, T_ADD, start, taken), step->form->types[0].bits);
    write_arg(step, item(step->insn, 0, 0), step->lanes, ticket);
    settle_results(step);
}

bool may_touch_counter(const Proof *proof, const GlobalAccess *access) {
    const TileCounter *counter = proof->counter;
    if (!counter || !counter->amount || !interval_holds(area_reach(access->area), counter->bytes.start)) return false;
    if (access->map) return true;
    EACH_LANE (lane, access->lanes) {
        const Terms *terms = proof->unknowns.terms;
        Value address = access->addresses[lane];
        bool is_below = highest(terms, address) <= counter->bytes.start - access->size;
        if (!is_below && lowest(terms, address) < counter->bytes.end) return true;
    }
    return false;
}
