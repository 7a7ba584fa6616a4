/* The search for a graph that is closed: each edge from each node ends in a state that some node stands for. There is
 * one node for each shape. When a state does not fit its node, that is widened, and its edges are run again. */
#include "extract/program/counting.h"
#include "extract/program/protocol.h"
#include "extract/proof/prover.h"

#include <string.h>

enum { FEW_NODES = 2000 };
enum { MOST_NODES = 6000, MOST_EDGES_OF_NODE = 2048, MOST_WIDENINGS = 40, MOST_DOUBTS = 48, FEW_DOUBTS = 8 };

typedef struct {
    Proof *proof;
    Indexes queue;
    size_t next;
    uint32_t runs; /* of any node's edges */
} Exploration;

static void doubt_loop(Proof *proof, const char *message) { decline(proof, proof->run.pause.pc, message); }

static void enqueue(Exploration *e, uint32_t index) {
    Node *node = e->proof->nodes.at[index];
    if (!node->is_queued) VEC_PUSH(e->proof->round, e->queue, index);
    node->is_queued = true;
}

static uint32_t add_node(Proof *proof, const State *state, uint32_t source) {
    Node *node = NEW(proof->round, Node);
    *node = (Node){keep_frame(proof, state->frame), .grant = proof->run.pause, .source = source};
    VEC_PUSH(proof->round, proof->nodes, node);
    if (proof->nodes.count > (proof->request.is_brisk ? FEW_NODES : MOST_NODES))
        doubt_loop(proof, "this loop has too many different states");
    return (uint32_t)proof->nodes.count - 1;
}

static void keep_valuation(Proof *proof, Node *node, const Valuation *valuation) {
    node->valuation.slots.count = node->valuation.facts.count = 0;
    VEC_EACH (slot, valuation->slots) VEC_PUSH(proof->round, node->valuation.slots, *slot);
    VEC_EACH (fact, valuation->facts) VEC_PUSH(proof->round, node->valuation.facts, *fact);
}

/* Makes the state's node stand for it, and returns that. A node that only one other leads to takes on that one's terms
 * as they are. Only where ways meet, as they do in every loop, is anything lost. */
static uint32_t arrive(Exploration *e, uint32_t from, const State *state) {
    Proof *proof = e->proof;
    Arena *arena = proof->run.arena;
    uint32_t index = map_get(&proof->node_index, state->shape, sizeof state->shape) - 1;
    bool is_new = index == NO_NODE;
    if (is_new) {
        index = add_node(proof, state, from);
        *map_slot(proof->round, &proof->node_index, state->shape, sizeof state->shape) = index + 1;
    }
    Node *node = proof->nodes.at[index];
    if (!is_new && proof->request.skips_induction) return index;
    bool replaces = node->source == from && node->seen_run != e->runs;
    if (node->source != from) node->source = NO_NODE;
    node->seen_run = e->runs;

    Values old_conditions = conditions_of(proof, arena, &node->valuation);
    Instance arriving = {&state->valuation, &proof->extraction.conditions};
    Instance sides[] = {replaces ? arriving : (Instance){&node->valuation, &old_conditions}, arriving};
    Valuation wide;
    bool has_rule = widen(arena, &proof->unknowns, sides, &wide);
    if (has_rule && proof->unknowns.has_known_limits) narrow(proof, arena, &wide);
    if (!has_rule) {
        doubt_loop(proof, "no rule was found for the values that this loop changes");
    } else if (is_new || !valuations_are_equal(&wide, &node->valuation)) {
        if (!replaces && ++node->widenings > MOST_WIDENINGS) doubt_loop(proof, "the values of this loop do not settle");
        keep_valuation(proof, node, &wide);
        enqueue(e, index);
    }
    return index;
}

static void keep_edge(Proof *proof, Node *node) {
    Edge edge = proof->run.edge;
    edge.notes.at = arena_copy(node->arena, edge.notes.at, edge.notes.count * sizeof *edge.notes.at);
    VEC_EACH (condition, proof->extraction.conditions) VEC_PUSH(node->arena, edge.conditions, *condition);
    VEC_PUSH(node->arena, node->edges, edge);
}

static bool may_go_on(Proof *proof) {
    if (g_get_monotonic_time() > proof->extractor->limits.deadline && !proof->is_declined)
        add_doubt(proof, NO_PC, NULL, "time ran out; raise --timeout");
    return !proof->is_declined && !proof->machine.progress.must_repeat &&
           proof->doubts.count < (is_first_try(proof) ? FEW_DOUBTS : MOST_DOUBTS);
}

/* The outcomes of the next edge, in the order of a depth-first search. False if there is none. */
static bool next_outcomes(Proof *proof, Arena *arena, Outcomes *outcomes) {
    const EdgeRun *run = &proof->run;
    size_t count = run->choices;
    while (count && run->outcomes.at[count - 1]) count--;
    outcomes->count = 0;
    for (size_t index = 0; index < count; index++)
        VEC_PUSH(arena, *outcomes, index + 1 == count || run->outcomes.at[index]);
    return count;
}

static void run_node(Exploration *e, uint32_t index) {
    Proof *proof = e->proof;
    Node *node = proof->nodes.at[index];
    node->is_queued = false;
    if (node->arena) arena_free(node->arena);
    node->arena = arena_within(proof->round);
    node->edges = (__typeof__(node->edges)){0};
    e->runs++;
    Outcomes outcomes = {0};
    /* An edge that widens its own node has the others run with the new values. */
    for (bool has_more = true; has_more && may_go_on(proof) && !node->is_queued;) {
        proof->run.arena = arena_new();
        if (run_edge(proof, node, outcomes)) {
            proof->run.edge.to = NO_NODE;
            State state = proof->run.pause.lanes ? capture_state(proof, proof->run.arena) : (State){0};
            bool is_whole = !proof->machine.progress.halted && !proof->machine.progress.must_repeat;
            if (is_whole && state.frame) proof->run.edge.to = arrive(e, index, &state);
            if (is_whole) keep_edge(proof, node);
        }
        if (node->edges.count > MOST_EDGES_OF_NODE)
            decline(proof, node->grant.pc, "data leads too many ways from here");
        has_more = next_outcomes(proof, node->arena, &outcomes);
        arena_free(proof->run.arena);
    }
}

static void start_round(Proof *proof) {
    const Program *program = proof->extractor->program;
    if (proof->round) arena_free(proof->round);
    *proof = (Proof){.arena = proof->arena,
                     .request = proof->request,
                     .extractor = proof->extractor,
                     .unknowns = proof->unknowns,
                     .premises = proof->premises,
                     .counter = proof->counter,
                     .counts = proof->counts,
                     .long_counts = proof->long_counts,
                     .is_position = proof->is_position,
                     .periods = proof->periods,
                     .refinements = proof->refinements,
                     .cases = proof->cases,
                     .guesses_flags = proof->guesses_flags,
                     .traits = proof->traits,
                     .round = arena_within(proof->arena)};
    start_machine(proof);
    slow_blurred_comparisons(proof);
    proof->liveness = liveness_new(proof->round, program);
    proof->is_counting = counting_registers(proof->round, program);
    proof->is_ring = ring_registers(proof->round, program);
    for (uint32_t reg = 0; reg < program->register_bits.count; reg++)
        if (program->tracked[reg]) VEC_PUSH(proof->round, proof->tracked, reg);
}

static void explore(Proof *proof) {
    start_round(proof);
    Exploration e = {.proof = proof};
    proof->run = (EdgeRun){proof->round, .mmas = NEW_ARRAY(proof->round, int32_t, actor_count(proof)),
                           .tallies = NEW_ARRAY(proof->round, Value, tally_count(proof))};
    State start = capture_state(proof, proof->round);
    enqueue(&e, add_node(proof, &start, NO_NODE));
    proof->nodes.at[0]->valuation = start.valuation;
    while (e.next < e.queue.count && may_go_on(proof)) run_node(&e, e.queue.at[e.next++]);
}

/* A doubt may be of a count that wraps, after more rounds than any run could show. True if that is now ruled out. */
static bool caps_all_counters(Proof *proof) {
    if (proof->unknowns.caps == CAPS_ALL) return false;
    VEC_EACH (doubt, proof->doubts)
        for (size_t index = 0; doubt->conditions && index < doubt->conditions->count; index++)
            if (has_unbounded_counter(&proof->unknowns, proof->round, doubt->conditions->at[index])) {
                proof->unknowns.caps = CAPS_ALL;
                return true;
            }
    return false;
}

/* If values from global memory matter after all, so does where it is written. True if that is followed from now on. */
static bool follows_writes(Proof *proof, bool *has_writes) {
    if (*has_writes || !proof->request.leaves_out_global || !proof->read_areas.count || proof->doubts.count)
        return false;
    follow_global_writes(proof->extractor->program);
    return *has_writes = true;
}

void close_graph(Proof *proof) {
    bool has_writes = false;
    do explore(proof);
    while ((proof->machine.progress.must_repeat && !proof->is_declined) || caps_all_counters(proof) ||
           follows_writes(proof, &has_writes));
}
