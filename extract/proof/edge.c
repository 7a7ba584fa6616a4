/* One edge: the machine runs from a node until every warp is blocked or has paused. Its ops become the edge's, each
 * with a note in place of the phase that a plan would count from the start. */
#include "extract/full_run.h"
#include "extract/instructions/delivery.h"
#include "extract/instructions/handlers.h"
#include "extract/instructions/resources.h"
#include "extract/machine/divergence.h"
#include "extract/machine/grid.h"
#include "extract/machine/memory.h"
#include "extract/machine/paths.h"
#include "extract/machine/pending.h"
#include "extract/machine/polls.h"
#include "extract/machine/registers.h"
#include "extract/machine/rounds.h"
#include "extract/machine/signals.h"
#include "extract/machine/unknown.h"
#include "extract/proof/prover.h"
#include "extract/setup.h"

#include <string.h>
#include <xxhash.h>

static bool is_resource(const Op *op) {
    return op->kind == OP_INIT || op->kind == OP_INVAL || (op->kind >= OP_TMEM_ALLOC && op->kind <= OP_REGISTERS);
}

static const History *extended(Proof *proof, const History *before, const Op *op, uint32_t actor) {
    uint64_t own =
        XXH3_64bits(KEY(actor, op->kind, op->flags, op->lanes, op->cta, op->address, op_operands(op).words[0]));
    History *history = NEW(proof->round, History);
    *history = (History){before, *op, actor, own + (before ? before->hash : 0)};
    return history;
}

static bool is_of_same_mbarrier(const Op *a, const Op *b) {
    return (a->kind == OP_INIT || a->kind == OP_INVAL) && a->cta == b->cta && a->address == b->address;
}

static const History *without_mbarrier(Proof *proof, const History *history, const Op *inval) {
    if (is_of_same_mbarrier(&history->op, inval)) return history->before;
    return extended(proof, without_mbarrier(proof, history->before, inval), &history->op, history->actor);
}

/* A life with one init and one inval leaves no trace, so that a loop may repeat it. */
static bool ends_plain_life(const History *history, const Op *op) {
    unsigned inits = 0;
    unsigned others = 0;
    for (; history; history = history->before)
        if (is_of_same_mbarrier(&history->op, op)) ++*(history->op.kind == OP_INIT ? &inits : &others);
    return op->kind == OP_INVAL && !(op->flags & IS_DROP) && inits == 1 && !others;
}

static void add_to_history(Proof *proof, const Step *step, const Op *op) {
    const History *before = proof->run.edge.history;
    uint32_t actor = actor_of(proof, step->warp);
    if (ends_plain_life(before, op)) {
        proof->run.edge.history = without_mbarrier(proof, before, op);
        return;
    }
    for (const History *other = before; other; other = other->before) {
        bool is_same_place = other->op.cta == op->cta && other->op.address == op->address;
        if (other->actor == actor && other->op.site == op->site && other->op.kind == op->kind && is_same_place)
            decline(proof, step->pc, "this sets up or gives up a resource within a loop");
        if (op->kind == OP_TMEM_ALLOC && other->op.kind == OP_TMEM_FREE &&
            other->actor / step->machine->skeleton->warps_per_cta == step->warp->cta->rank)
            decline(proof, step->pc, "this allocates tensor memory after some has been freed");
    }
    proof->run.edge.history = extended(proof, before, op, actor);
}

static uint16_t life_of(const Proof *proof, const Op *op) {
    uint16_t life = 0;
    for (const History *other = proof->run.edge.history; other; other = other->before)
        life += other->op.kind == OP_INVAL && other->op.cta == op->cta && other->op.address == op->address;
    return life;
}

static void see_fault(Step *step, const Op *op) {
    Proof *proof = proof_of(step);
    const Fault *fault = &step->machine->skeleton->faults.at[op->fault.index];
    /* What goes wrong while both sides of a branch are taken may not on either alone. */
    if (op->kind == OP_STOP && !require_certainty(step)) return;
    if (op->kind == OP_STOP || !fault->assumption) doubt_edge(proof, step->pc, fault->message);
}

/* A wait would get the news of a later round than its own. */
static bool has_missed_round(const Step *step, const Op *op) {
    const RunningWarp *warp = step->warp;
    uint32_t own = op->address == CLUSTER_BARRIER ? warp->cluster_round : warp->barrier_round;
    return barrier_of(warp->cta, op->address)->round != own + 1;
}

static bool is_outside_allocations(const Step *step, const Op *access) {
    enum { CELLS_PER_BIT = 32 * TMEM_LANES };
    const Shape *shape = &step->machine->skeleton->shapes.at[access->access.shape];
    const Run *last = &shape->runs[shape->count - 1];
    uint64_t first_bit = (access->address + (uint64_t)shape->runs[0].offset) / CELLS_PER_BIT;
    uint64_t last_bit = (access->address + (uint64_t)last->offset + last->length - 1) / CELLS_PER_BIT;
    uint32_t held = step->warp->cta->cluster[access->cta].columns;
    return !(held >> first_bit & 1) || !(held >> last_bit & 1);
}

/* Terms of two nodes may be equal and mean different values. */
static bool stores_fixed_values(const Step *step) {
    const Operand *values = operand(step->insn, 1 + step->form->has_result);
    for (const Arg *arg = values->items; arg < values->items + values->count; arg++)
        if (!is_fixed(&proof_of(step)->unknowns, read_arg(step, arg, first_lane(step->lanes)))) return false;
    return true;
}

static bool changes_map(const Form *form) { return form->opcode == I_MAP_REPLACE || form->opcode == I_MAP_PUBLISH; }

static void see_access(Step *step, Op *access) {
    Proof *proof = proof_of(step);
    bool stores = step->form->opcode == I_ST || has(step->form, W_exch);
    if (stores && !stores_fixed_values(step)) access->access.likeness = 0;
    if (access->space == SPACE_TMEM && is_outside_allocations(step, access))
        doubt_edge(proof, step->pc, "this may use tensor memory that is not allocated");
    if (access->space == SPACE_GLOBAL && !(access->flags & IS_MAP_READ) && !changes_map(step->form))
        decline(proof, step->pc, "some lanes access global memory here, and others do not");
}

static Op *record_op(Step *step, Op op) {
    Machine *machine = step->machine;
    Proof *proof = proof_of(step);
    RunningWarp *warp = step->warp;
    if (op.kind == OP_ACCESS && !is_stand_in(&op)) see_access(step, &op);
    if (op.kind == OP_FAULT || op.kind == OP_STOP) see_fault(step, &op);
    if (op.kind == OP_FLAG) decline(proof, step->pc, "this is a flag, whose orders are not followed through loops");
    if (op.kind == OP_PROBE) decline(proof, step->pc, "the schedule decides what this test of an mbarrier leads to");
    if (op.kind == OP_BAR_WAIT && has_missed_round(step, &op))
        doubt_edge(proof, step->pc, "other warps may finish another round of this barrier before this one leaves it");
    op.time = ++machine->recording.time;
    note_lanes_apart(step, &op);
    note_division(step, &op);
    note_pending(step, &op);
    if (warp->owing & op.lanes) take_as_probe(machine, warp->owed_pc);

    OpNote note = {0};
    if (op.kind >= OP_INIT && op.kind <= OP_PEEK) note.life = life_of(proof, &op);
    if (op.kind == OP_PEEK)
        note.passes = mbarrier_passes(&mbarrier_at(warp->cta, op.address)->counters, op.wait.parity);
    while (proof->run.edge.notes.count < op.time) VEC_PUSH(proof->run.arena, proof->run.edge.notes, (OpNote){0});
    VEC_LAST(proof->run.edge.notes) = note;
    if (is_resource(&op)) add_to_history(proof, step, &op);
    VEC_PUSH(machine->arena, warp->record->ops, op);
    return &VEC_LAST(warp->record->ops);
}

static void count_write(Step *step, RunningCta *owner, uint64_t object_key, const Op *access) {
    (void)owner;
    if (access->mode != MODE_READ && access->space != SPACE_TMEM) memory_count_write(step->machine, object_key);
}

static bool blocks_signal(Step *step, Lanes lanes, RunningCta *target, uint64_t address) {
    return !usable_mbarrier(step, lanes, target, address);
}

/* A signal lands at once, so the arrival is the last op. */
static void see_phase_end(Machine *machine) {
    Proof *proof = machine->hook_state;
    VEC_LAST(proof->run.edge.notes).completes = true;
}

/* An exit may end a round. It then counts as ending with its last arrival. */
static void see_round_end(Machine *machine, const RunningCta *cta, uint64_t id) {
    Proof *proof = machine->hook_state;
    uint32_t last = 0;
    for (uint32_t actor = 0; actor < actor_count(proof); actor++) {
        const RunningWarp *warp = warp_of(proof, actor);
        if (id != CLUSTER_BARRIER && warp->cta != cta) continue;
        for (size_t index = warp->record->ops.count; index-- > proof->run.carried_ops[actor];) {
            const Op *op = &warp->record->ops.at[index];
            if (op->time < last) break;
            if (op->kind == OP_BAR_ARRIVE && op->address == id) last = op->time;
        }
    }
    if (last)
        proof->run.edge.notes.at[last - 1].completes = true;
    else
        doubt_edge(proof, NO_PC, "warps may wait at a barrier for others that exit after a loop");
}

static const Hooks edge_hooks = {
    .record = record_op,
    .see_access = count_write,
    .see_skipped_store = memory_skip,
    .blocks_signal = blocks_signal,
    .carry_signal = carry_signal,
    .pauses = proof_pauses,
    .settles = proof_settles,
    .finishes_loop = proof_finishes_loop,
    .is_possible = proof_is_possible,
    .decide = proof_decide,
    .concrete = proof_concrete,
    .bars_assumption = proof_bars_assumption,
    .is_of_data = proof_is_of_data,
    .hidden_zero = proof_hidden_zero,
    .settle_address = proof_settle_address,
    .takes_global = proof_takes_global,
    .take_box = proof_take_box,
    .see_phase_end = see_phase_end,
    .see_round_end = see_round_end,
    .checks_lanes = true,
};

static void find_position(Proof *proof, Value cluster, Value position[3]) {
    const Launch *launch = proof->machine.launch;
    Terms *terms = proof->unknowns.terms;
    uint32_t left = launch_clusters(launch);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t clusters = launch->grid[axis] / launch->cluster[axis];
        left /= clusters;
        position[axis] = left == 1 ? cluster : apply_to(terms, T_UREM, cluster, clusters);
        cluster = left == 1 ? known(0) : apply_to(terms, T_UDIV, cluster, clusters);
    }
}

/* It wins any cluster but the first, which starts before all others, or it fails. */
static void cancel_any(Step *step) {
    Proof *proof = proof_of(step);
    if (lane_count(step->lanes) > 1) return decline(proof, step->pc, "several lanes try to cancel a cluster here");
    Cancellation cancellation;
    if (!plan_cancellation(step, first_lane(step->lanes), &cancellation)) {
        /* The lanes will be back once the mbarrier is initialized. */
        if (step->blocked) proof->run.grant = (Grant){actor_of(proof, step->warp), step->pc, step->lanes};
        return;
    }
    Value first_cta[3] = {0};
    bool wins = wins_another(proof);
    if (wins) {
        Value tile = won_tile_value(&proof->unknowns, proof->run.wins++);
        VEC_PUSH(proof->run.arena, proof->extraction.conditions, apply(step->terms, T_ULT, known(0), tile));
        find_position(proof, tile, first_cta);
    }
    for (int axis = 0; axis < 3; axis++)
        first_cta[axis] = apply_to(step->terms, T_MUL, first_cta[axis], step->machine->launch->cluster[axis]);
    answer_cancellation(step, &cancellation, wins ? first_cta : NULL);
}

static uint64_t rotated(uint64_t word, int32_t places) {
    unsigned left = (unsigned)places % 64;
    return word << left | word >> (64 - left) % 64;
}

/* Counts a wgmma of `warp`, or of the first warp of its warpgroup. The hashes of those that only one of the two has run
 * are kept in one word, each turned by its place in line, so that they cancel if the other runs the same. */
static void match_wgmma(Step *step, RunningWarp *warp) {
    Proof *proof = proof_of(step);
    int32_t *lead = &proof->run.mmas[actor_of(proof, warp)];
    uint64_t hash = step->warp->last_descriptors;
    if (warp == step->warp) {
        warp->unmatched_descriptors = rotated(warp->unmatched_descriptors ^ hash, -1);
        ++*lead;
    } else {
        warp->unmatched_descriptors ^= rotated(hash, -*lead);
        --*lead;
    }
    if (!*lead && warp->unmatched_descriptors && !proof->machine.progress.must_repeat)
        doubt_edge(proof, step->pc, "the warps of a warpgroup may pass different matrix descriptors");
}

static void count_wgmma(Step *step) {
    RunningWarp *warp = step->warp;
    run_wgmma(step);
    if (step->blocked || has_ended(step)) return;
    if (warp->index % 4) return match_wgmma(step, warp);
    uint32_t siblings = MIN(3, step->machine->skeleton->warps_per_cta - 1 - warp->index);
    for (uint32_t sibling = 1; sibling <= siblings; sibling++) match_wgmma(step, warp + sibling);
}

/* A graph's ops are searched in the order in which they ran, so a wait must follow the commits of all four warps. */
static void wait_as_warpgroup(Step *step) {
    const RunningWarp *warp = step->warp;
    uint32_t first = warp->index - warp->index % 4;
    uint64_t pending = item(step->insn, 0, 0)->value;
    for (uint32_t index = first; index < MIN(first + 4, step->machine->skeleton->warps_per_cta); index++)
        if (form_says(step->form, "wait_group") &&
            warp->cta->warps[index].wgmma_committed + pending < warp->wgmma_committed)
            step->blocked = step->lanes;
    if (!step->blocked) run_group(step);
}

static void decline_map_change(Step *step) { decline(proof_of(step), step->pc, "this changes a tensor map"); }

static Handler *const *edge_handlers(Arena *arena, bool leaves_out_global) {
    Handler **handlers = arena_copy(arena, instruction_handlers, sizeof instruction_handlers);
    handlers[I_LD] = proof_load;
    handlers[I_ATOM] = proof_atomic;
    handlers[I_TRY_CANCEL] = cancel_any;
    handlers[I_WGMMA] = count_wgmma;
    handlers[I_WGMMA_GROUP] = wait_as_warpgroup;
    if (!leaves_out_global) handlers[I_MAP_REPLACE] = handlers[I_MAP_PUBLISH] = decline_map_change;
    return handlers;
}

void start_machine(Proof *proof) {
    static const Choices none;
    Arena *arena = proof->round;
    Machine *machine = &proof->machine;
    *machine = new_machine(proof->extractor, arena, &proof->diag, &none, &edge_hooks, &proof->extraction);
    Skeleton *skeleton = machine->skeleton;
    machine->hook_state = proof;
    machine->handlers = edge_handlers(arena, proof->request.leaves_out_global);
    machine->grid.sm_columns = NEW_ARRAY(arena, uint32_t, skeleton->cluster_size);
    machine->grid.any_cluster = proof->cluster;
    skeleton->ctas.count = skeleton->cluster_size;
    skeleton->resident_clusters = 1;
    Value own = proof_takes_tiles(proof) ? own_tile_value(&proof->unknowns) : cluster_value(&proof->unknowns);
    find_position(proof, own, proof->cluster);
    proof->ctas = NEW_ARRAY(arena, RunningCta, skeleton->cluster_size);
    for (uint32_t rank = 0; rank < skeleton->cluster_size; rank++) {
        RunningCta *cta = &proof->ctas[rank];
        *cta = (RunningCta){rank, rank, proof->ctas, arena, .record = &skeleton->ctas.at[rank]};
        cta->record->sm = rank;
        start_cta(machine, cta);
    }
}

/* True if something moved. */
static bool run_pass(Proof *proof, bool past_blocked_lanes) {
    Machine *machine = &proof->machine;
    machine->progress.moved = false;
    proof->run.pause = (Grant){0};
    for (uint32_t actor = 0; actor < actor_count(proof); actor++)
        run_warp(machine, warp_of(proof, actor), past_blocked_lanes);
    return machine->progress.moved && !machine->progress.halted;
}

static void run_to_pause(Proof *proof) {
    do {
        while (run_pass(proof, false)) continue;
    } while (!proof->machine.progress.halted && (!proof->run.pause.lanes || proof->run.grant.lanes) &&
             run_pass(proof, true));
}

static void check_exit(Proof *proof) {
    for (uint32_t actor = 0; actor < actor_count(proof); actor++) {
        const RunningWarp *warp = warp_of(proof, actor);
        if (warp->alive)
            doubt_edge(proof, warp->path_count ? warp->paths[0].pc : NO_PC, "a warp may wait here for ever");
        if (proof->run.mmas[actor]) doubt_edge(proof, NO_PC, "the warps of a warpgroup may not run the same wgmmas");
    }
}

static void keep_ops(Proof *proof) {
    EdgeRun *run = &proof->run;
    for (uint32_t actor = 0; actor < actor_count(proof); actor++) {
        const Warp *record = warp_of(proof, actor)->record;
        VEC_EACH (op, record->ops) {
            if (op >= record->ops.at + run->carried_ops[actor])
                VEC_PUSH(run->node->arena, run->edge.ops, (EdgeOp){actor, *op});
            else if (op->access.unused_for)
                map_add(proof->round, &proof->carried_sites, KEY(op->site));
        }
    }
    /* The last op may be a signal, which lands at the next time. */
    VEC_PUSH(run->arena, run->edge.notes, (OpNote){0});
}

Values conditions_of(const Proof *proof, Arena *arena, const Valuation *valuation) {
    Values conditions = {0};
    Map seen = {0};
    VEC_EACH (premise, proof->premises) VEC_PUSH(arena, conditions, *premise);
    VEC_EACH (fact, valuation->facts)
        if (map_add(arena, &seen, KEY(fact->condition.term))) VEC_PUSH(arena, conditions, fact->condition);
    Value wins = valuation->slots.count ? valuation->slots.at[TALLY_OF_WINS].value : known(0);
    if (wins.term) VEC_PUSH(arena, conditions, has_tiles_for(proof, wins));
    return conditions;
}

/* The first edge makes that a fact too, which stays with the tile when a node renames it. */
static void bound_own_tile(Proof *proof, const Node *node) {
    Value is_own = apply_to(proof->unknowns.terms, T_ULT, own_tile_value(&proof->unknowns), proof->counter->first_tile);
    Step step = step_at(&proof->machine, warp_of(proof, 0), exit_pc(proof->machine.program), ALL_LANES);
    if (node == proof->nodes.at[0])
        learn_fact(&step, is_own);
    else
        VEC_PUSH(proof->run.arena, proof->extraction.conditions, is_own);
}

bool run_edge(Proof *proof, Node *node, Outcomes outcomes) {
    Machine *machine = &proof->machine;
    EdgeRun *run = &proof->run;
    *run = (EdgeRun){.arena = run->arena, .node = node, .grant = node->grant};
    VEC_EACH (outcome, outcomes) VEC_PUSH(run->arena, run->outcomes, *outcome);
    run->carried_ops = NEW_ARRAY(run->arena, uint32_t, actor_count(proof));
    run->mmas = NEW_ARRAY(run->arena, int32_t, actor_count(proof));
    run->tallies = NEW_ARRAY(run->arena, Value, tally_count(proof));
    run->rounds = NEW_ARRAY(run->arena, KnownRounds, actor_count(proof));
    machine->recording.time = 0;
    machine->progress.halted = false;
    restore_state(proof, node);
    proof->extraction.conditions = conditions_of(proof, run->arena, &node->valuation);
    if (proof->counter && proof->counter->first_tile) bound_own_tile(proof, node);
    run_to_pause(proof);
    if (proof->diag.failed) decline(proof, NO_PC, diag_cause(&proof->diag));
    if (proof->extraction.cut_short) decline(proof, NO_PC, "time or memory ran out; raise --timeout or --memory");
    if (!machine->progress.halted && !run->pause.lanes) check_exit(proof);
    if (machine->progress.halted || machine->progress.must_repeat) return false;
    keep_ops(proof);
    return true;
}
