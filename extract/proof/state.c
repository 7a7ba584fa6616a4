/* A state of the cluster, split in two. Its *shape* is all that must be equal in the states of one node: where the
 * lanes stand, the barriers' counters and parities, the work under way, and the values that take only a few numbers,
 * such as the stage of a ring. Its *slots* are the other live registers and followed words of memory. */
#include "extract/machine/memory.h"
#include "extract/machine/registers.h"
#include "extract/machine/rounds.h"
#include "extract/machine/unknown.h"
#include "extract/program/protocol.h"
#include "extract/program/uses.h"
#include "extract/proof/frame.h"
#include "extract/terms/sums.h"

#include <string.h>
#include <xxhash.h>

/* A value that has been so many different numbers is taken to count. */
enum {
    MOST_RING_VALUES = 18,
    MOST_PLAIN_VALUES = 2,
    FEW_NODES = 48,
    WORD = 4,
    SMALL_RANGE = 64,
    LONGEST_PERIOD = 1024,
    SHAPE_WORDS = 512
};

typedef struct {
    Proof *proof;
    Terms *terms;
    Arena *arena;
    Frame *frame;
    Valuation valuation;
    XXH3_state_t *hash; /* of the shape, but for the words that wait in `shape` */
    uint64_t shape[SHAPE_WORDS];
    size_t waiting;
    size_t compared;  /* homes of the edge's start, by is_unchanged */
    bool keeps_terms; /* the lanes at hand must still take a fact from a branch whose way is settled */
} Capture;

static void hash_words(Capture *c) {
    XXH3_128bits_update(c->hash, c->shape, c->waiting * sizeof *c->shape);
    c->waiting = 0;
}

static inline void add_words(Capture *c, const uint64_t *words, size_t size) {
    if (c->waiting + size / sizeof *words > SHAPE_WORDS) hash_words(c);
    memcpy(&c->shape[c->waiting], words, size);
    c->waiting += size / sizeof *words;
}
#define ADD_TO_SHAPE(c, ...) add_words(c, KEY(__VA_ARGS__))

/* What is learnt of a register, or of a word of shared memory or of a frame, holds for all warps. */
static uint64_t name_of(const Proof *proof, const ValueHome *home) {
    if (home->kind != IN_MEMORY || !is_local_key(home->key)) return common_key(home->key) << 2 | home->kind;
    return LOCAL_KEY((home->key - LOCAL_KEY(0)) % proof->machine.program->window_used[PTX_LOCAL]) << 2 | home->kind;
}

static bool is_ring(const Proof *proof, const ValueHome *home) {
    return home->kind == IN_REGISTER ? proof->is_ring[home->key] : home->kind != IN_TALLY;
}

static bool is_position(const Proof *proof, const ValueHome *home) {
    return home->kind != IN_REGISTER || proof->is_position[home->key];
}

static int by_place(const ValueHome *a, const ValueHome *b) {
    return COMPARE(a->owner, b->owner) ?: COMPARE(a->key, b->key) ?: COMPARE(a->lanes, b->lanes);
}

/* Most registers are as at the edge's start. Both states list them in nearly one order, so one pass finds those. */
static bool is_unchanged(Capture *c, const ValueHome *home, uint64_t bits) {
    const Node *start = c->proof->run.node;
    for (; start && home->kind == IN_REGISTER && c->compared < start->frame->homes.count; c->compared++) {
        const ValueHome *old = &start->frame->homes.at[c->compared];
        int order = old->kind == IN_REGISTER ? by_place(old, home) : -1;
        if (order >= 0) return !order && !old->is_slot && old->bits == bits;
    }
    return false;
}

/* Notes one more value of a home, and returns whether it counts. A position in a ring may take more: the barriers'
 * parities mostly keep its values apart anyway. */
static bool counts(Capture *c, const ValueHome *home, uint64_t bits) {
    Proof *proof = c->proof;
    if (home->kind == IN_TALLY || (!is_position(proof, home) && proof->is_counting[home->key])) return true;
    uint64_t name = name_of(proof, home);
    Map *counting = is_position(proof, home) ? &proof->long_counts : &proof->counts;
    if (map_get(counting, KEY(name))) return true;
    if (is_unchanged(c, home, bits)) return false;
    uint64_t place = (uint64_t)home->owner << 32 | (home->lanes ? first_lane(home->lanes) : 0);
    if (!map_add(proof->round, &proof->values_seen, KEY(home->key, home->kind, place, bits))) return false;
    uint32_t seen = ++*map_slot(proof->round, &proof->value_counts, KEY(home->key, home->kind, place));
    if (seen <= (is_ring(proof, home) ? MOST_RING_VALUES : MOST_PLAIN_VALUES)) return false;
    map_add(proof->arena, counting, KEY(name));
    /* The nodes that it has filled by now would only make the graph larger. */
    if (is_position(proof, home) || proof->nodes.count < FEW_NODES) repeat_run(&proof->machine);
    return true;
}

/* What the shape has of a slot's value: its remainder, the buffer that it points into, and any peek. */
static void add_traits(Capture *c, const ValueHome *home, Value value) {
    uint32_t period = map_get(&c->proof->periods, KEY(name_of(c->proof, home)));
    Value remainder = period ? apply_to(c->terms, T_UREM, value, period) : known(0);
    uint64_t constant = (uint64_t)linear_of(c->terms, value).constant;
    const Area *area = constant >= GLOBAL_START ? area_at(c->proof->extractor, constant) : NULL;
    ADD_TO_SHAPE(c, remainder.term ? UINT64_MAX : remainder.bits, area ? area->address : 0,
                 taints(c->terms, value) & TAINT_PEEK ? value.term : 0);
}

static void add_value(Capture *c, ValueHome home, Value value, unsigned bits) {
    uint32_t truth = value.term ? map_get(&c->proof->run.decided, KEY(value.term)) : 0;
    if (truth && !c->keeps_terms && !is_blurred(c->proof, value)) value = known(truth - 1);
    home.is_slot = value.term || counts(c, &home, value.bits);
    home.bits = home.is_slot ? 0 : value.bits;
    VEC_PUSH(c->arena, c->frame->homes, home);
    ADD_TO_SHAPE(c, home.key, (uint64_t)home.owner << 32 | home.lanes, home.kind << 1 | home.is_slot, home.bits);
    if (!home.is_slot) return;
    add_traits(c, &home, value);
    VEC_PUSH(c->arena, c->valuation.slots, (Slot){value, (uint8_t)bits, .is_ring = is_ring(c->proof, &home)});
}

static bool is_same_in(const Register *reg, Lanes lanes) {
    EACH_LANE (lane, reg->spread ? lanes : 0)
        if (!same_value(lane_value(reg, lane), lane_value(reg, first_lane(lanes)))) return false;
    return true;
}

/* A ring's position that is computed from a size gets a node for each number that it can be. */
static void settle_position(Proof *proof, RunningWarp *warp, const Path *path, uint32_t index) {
    Register *reg = &warp->registers[index];
    Value value = lane_value(reg, first_lane(path->lanes));
    const Terms *terms = proof->unknowns.terms;
    if (!value.term || !proof->is_position[index] || proof->machine.program->register_bits.at[index] == 1) return;
    if (taints(terms, value) || highest(terms, value) - lowest(terms, value) >= SMALL_RANGE) return;
    ValueHome home = {index, .kind = IN_REGISTER};
    if (map_get(&proof->long_counts, KEY(name_of(proof, &home))) || !is_same_in(reg, path->lanes)) return;
    Indexes leaves = {0};
    term_leaves(terms, proof->run.arena, value, &leaves);
    VEC_EACH (leaf, leaves)
        if (is_tile(&terms->all.at[*leaf]) || is_cluster(&terms->all.at[*leaf])) return;
    Step step = step_at(&proof->machine, warp, path->pc, path->lanes);
    step.pc = exit_pc(proof->machine.program);
    step.insn = &proof->machine.program->insns.at[step.pc];
    step.form = step.insn->form;
    uint64_t bits;
    if (concrete(&step, value, "a ring's position", &bits)) set_register(warp, reg, path->lanes, known(bits));
}

static void add_registers(Capture *c, RunningWarp *warp, const Path *path) {
    Proof *proof = c->proof;
    VEC_EACH (index, *live_registers(proof->liveness, path->pc)) {
        settle_position(proof, warp, path, *index);
        const Register *reg = &warp->registers[*index];
        unsigned bits = proof->machine.program->register_bits.at[*index];
        ValueHome home = {*index, actor_of(proof, warp), path->lanes, .kind = IN_REGISTER};
        bool is_same = is_same_in(reg, path->lanes);
        EACH_LANE (lane, is_same ? LANE_BIT(first_lane(path->lanes)) : path->lanes) {
            if (!is_same) home.lanes = LANE_BIT(lane);
            add_value(c, home, lane_value(reg, lane), bits);
        }
    }
}

/* Tickets and fences are numbered from the start, and only their distance from now matters. */
static void add_holds(Capture *c, const RunningWarp *warp) {
    const Program *program = c->proof->machine.program;
    VEC_EACH (reg, c->proof->tracked) {
        Hold hold = warp->holds[*reg];
        uint32_t done = program->insns.at[hold.pc].form->opcode == I_WGMMA ? warp->wgmma_done : warp->loads_done;
        bool is_held = hold.ticket > done;
        bool is_fresh = hold.touched > warp->wgmma_fences && program->has[I_WGMMA];
        if (!is_held && !is_fresh) continue;
        VEC_PUSH(c->arena, c->frame->holds, (HeldRegister){actor_of(c->proof, warp), *reg, hold});
        ADD_TO_SHAPE(c, *reg, is_fresh, is_held ? hold.pc << 1 | hold.is_source : 0, is_held ? hold.ticket - done : 0);
    }
    const RunningWarp *first = warp - warp->index % 4;
    ADD_TO_SHAPE(c, warp->wgmma_committed - warp->wgmma_done, warp->wgmma_committed - first->wgmma_committed,
                 warp->wgmma_fences != 0, warp->wgmma_fenced, warp->loads_issued - warp->loads_done, warp->load_depth,
                 warp->unwaited[TMEM_LOADS], warp->unwaited[TMEM_STORES]);
}

static void add_pending_reads(Capture *c, const RunningWarp *warp) {
    Map seen = {0};
    uint64_t sum = 0;
    VEC_EACH (read, warp->pending_reads) {
        const Op *op = &warp->record->ops.at[read->op];
        if (!read->state || !map_add(c->arena, &seen, KEY(op->site, op->lanes, read->state))) continue;
        VEC_PUSH(c->arena, c->frame->reads, (CarriedRead){actor_of(c->proof, warp), *op, read->state});
        sum += XXH3_64bits(KEY(op->site, op->lanes, read->state));
    }
    ADD_TO_SHAPE(c, sum);
}

static int by_lanes(const void *a, const void *b) {
    return COMPARE(((const Path *)a)->lanes, ((const Path *)b)->lanes);
}

static void add_warp(Capture *c, RunningWarp *warp) {
    int32_t mmas = c->proof->run.mmas[actor_of(c->proof, warp)];
    VEC_PUSH(c->arena, c->frame->mmas, mmas);
    qsort(warp->paths, warp->path_count, sizeof(Path), by_lanes);
    bool awaits_cluster = warp->cluster_arrived && warp->cluster_round == barrier_of(warp->cta, CLUSTER_BARRIER)->round;
    ADD_TO_SHAPE(
        c, warp->alive, warp->path_count, warp->register_count, warp->apart, warp->arrived, warp->cluster_arrived,
        awaits_cluster, warp->owing, warp->owing ? warp->owed_phase : 0, warp->saw_cancel_fail, (uint32_t)mmas,
        warp->unmatched_descriptors, XXH3_64bits(warp->branched.others, sizeof warp->branched.others),
        XXH3_64bits(warp->scattered.others, sizeof warp->scattered.others),
        XXH3_64bits(warp->mismatched, sizeof warp->mismatched), XXH3_64bits(warp->stack_used, sizeof warp->stack_used));
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        ADD_TO_SHAPE(c, path->lanes, path->pc, path->rank, path->gathering);
        c->keeps_terms = c->proof->traits[path->pc] & ENDS_LONG_LOOP;
        add_registers(c, warp, path);
        c->keeps_terms = false;
    }
    add_holds(c, warp);
    add_pending_reads(c, warp);
    VEC_PUSH(c->arena, c->frame->warps, *warp);
}

static void add_cta(Capture *c, RunningCta *cta) {
    ADD_TO_SHAPE(c, cta->warps_alive, (uint64_t)cta->free_registers, cta->last_request, cta->columns);
    for (uint32_t id = 0; id <= CLUSTER_BARRIER; id++) {
        const NamedBarrier *barrier = &cta->barriers[id];
        ADD_TO_SHAPE(c, barrier->expected, barrier->arrivals, barrier->warps, barrier->threads.bits, barrier->syncing);
        if (barrier->warps) add_value(c, (ValueHome){id, cta->rank, .kind = IN_BARRIER}, barrier->sum, 64);
    }
    VEC_EACH (barrier, cta->mbarriers) {
        Mbarrier *counters = &barrier->counters;
        /* An arrival returns the phase as its token, which would otherwise count. */
        if (counters->phase) counters->phase = 2 - counters->phase % 2;
        ADD_TO_SHAPE(c, barrier->address, barrier->live, counters->phase, (uint64_t)counters->expected,
                     (uint64_t)counters->pending, (uint64_t)counters->bytes);
        VEC_PUSH(c->arena, c->frame->mbarriers, *barrier);
    }
    VEC_PUSH(c->arena, c->frame->ctas, *cta);
}

static bool has_value(Cell cell) { return cell.kind == CELL_KNOWN || cell.kind == CELL_TERM; }

/* Which store was skipped is no part of the shape: a load that needs any has the proof start again with it. */
static Cell *add_cells(Capture *c, const Page *page) {
    Proof *proof = c->proof;
    Cell blank[PAGE_SIZE];
    uint8_t kinds[PAGE_SIZE];
    memset(blank, 0, sizeof blank);
    for (unsigned at = 0; at < PAGE_SIZE; at++) {
        blank[at].kind = kinds[at] = has_value(page->cells[at]) ? CELL_KNOWN : page->cells[at].kind;
        if (kinds[at] == CELL_SKIPPED) blank[at].source = page->cells[at].source;
    }
    ADD_TO_SHAPE(c, XXH3_64bits(kinds, sizeof kinds));
    for (unsigned at = 0, size; at < PAGE_SIZE; at += size) {
        size =
            at % WORD == 0 && memcmp(&kinds[at], (uint8_t[]){CELL_KNOWN, CELL_KNOWN, CELL_KNOWN, CELL_KNOWN}, WORD) == 0
                ? WORD
                : 1;
        if (kinds[at] != CELL_KNOWN) continue;
        uint64_t key = page->first_key + at;
        add_value(c, (ValueHome){key, size, .kind = IN_MEMORY}, memory_load(&proof->machine, key, size), 8 * size);
    }
    XXH128_hash_t hash = XXH3_128bits(blank, sizeof blank);
    uint32_t *index = map_slot(proof->round, &proof->cell_index, KEY(hash.low64, hash.high64));
    if (!*index) {
        VEC_PUSH(proof->round, proof->cells, arena_copy(proof->round, blank, sizeof blank));
        *index = (uint32_t)proof->cells.count;
    }
    return proof->cells.at[*index - 1];
}

static bool is_blank(const Page *page) {
    for (unsigned at = 0; page->cells && at < PAGE_SIZE; at++)
        if (page->cells[at].kind != CELL_UNTOUCHED) return false;
    return !page->smudged;
}

/* A page that is not followed holds nothing that a load may use, so whether it has been written is left out. */
static void add_memory(Capture *c) {
    VEC_EACH (entry, c->proof->machine.memory.pages) {
        Page page = **entry;
        if (page.cells && !is_blank(&page)) {
            ADD_TO_SHAPE(c, page.first_key);
            page.cells = add_cells(c, &page);
            VEC_PUSH(c->arena, c->frame->pages, page);
        }
    }
}

static bool is_in_loop_of(const Program *program, const RunningWarp *warp, uint32_t branch) {
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (is_within_loop(program, block_at(program, branch)->loop, path->pc)) return true;
    return false;
}

static bool is_source(const Term *term) { return term->op == T_OPAQUE || term->op == T_CALL; }

static void mark_live(Capture *c, Map *live, uint32_t id) {
    if (!id || !map_add(c->arena, live, KEY(id))) return;
    for (int index = 0; index < 3; index++) mark_live(c, live, c->terms->all.at[id].operands[index]);
}

/* Whether it speaks only of what some slot still holds, of the parameters and of the cluster's index. */
static bool is_of_live(const Capture *c, const Map *live, uint32_t id) {
    const Term *term = &c->terms->all.at[id];
    if (!id || map_get(live, KEY(id)) || is_cluster(term)) return true;
    /* A warp that is behind has yet to read the input by which another has gone ahead. */
    if (is_source(term) && !(c->proof->request.remembers && is_input_at(term))) return false;
    for (int index = 0; index < 3; index++)
        if (!is_of_live(c, live, term->operands[index])) return false;
    return true;
}

/* As the one by which a compiler chooses how many rounds to run before a loop that it has unrolled. */
static bool tests_remainder(const Terms *terms, uint32_t id) {
    enum { MOST_BITS = 3 };
    const Term *term = &terms->all.at[id];
    bool is_test = term->op == T_EQ || (term->op == T_XOR && term->high == 1);
    if (is_test && !as_value(terms, term->operands[1]).term) return tests_remainder(terms, term->operands[0]);
    return truncation_bits(terms, id) && truncation_bits(terms, id) <= MOST_BITS;
}

/* That a loop has gone on is part of the shape, since its first round knows less than the others do. So is
 * a size's remainder, by which one warp may have moved a ring on that another goes through round by round. */
static void add_facts(Capture *c) {
    Proof *proof = c->proof;
    Map live = {0};
    VEC_EACH (slot, c->valuation.slots) mark_live(c, &live, slot->value.term);
    VEC_EACH (fact, proof->run.facts) {
        if (!fact->condition.term || !is_of_live(c, &live, fact->condition.term)) continue;
        if (fact_kind(fact->key) == FACT_GOES_ON) {
            const RunningWarp *warp = warp_of(proof, fact_actor(fact->key));
            if (!is_in_loop_of(proof->machine.program, warp, fact_pc(fact->key))) continue;
            ADD_TO_SHAPE(c, fact->key);
        }
        if (fact_kind(fact->key) == FACT_SETTLED) ADD_TO_SHAPE(c, fact->condition.term);
        bool is_of_tile = proof->request.is_brisk && proof_takes_tiles(proof) && fact_kind(fact->key) <= FACT_TRUE;
        if (is_of_tile && tests_remainder(c->terms, fact->condition.term)) ADD_TO_SHAPE(c, fact->key);
        VEC_PUSH(c->arena, c->valuation.facts, *fact);
    }
}

State capture_state(Proof *proof, Arena *arena) {
    Capture c = {proof, proof->unknowns.terms, arena, .frame = NEW(arena, Frame), .hash = XXH3_createState()};
    XXH3_128bits_reset(c.hash);
    /* Most states have about as many values as the edge's start. */
    c.frame->homes.capacity = proof->run.node ? proof->run.node->frame->homes.count + SHAPE_WORDS : SHAPE_WORDS;
    c.frame->homes.at = NEW_ARRAY(arena, ValueHome, c.frame->homes.capacity);
    c.frame->history = proof->run.edge.history;
    ADD_TO_SHAPE(&c, c.frame->history ? c.frame->history->hash : 0);
    for (uint32_t index = 0; index < tally_count(proof); index++)
        add_value(&c, (ValueHome){index, .kind = IN_TALLY}, proof->run.tallies[index], 64);
    for (uint32_t actor = 0; actor < actor_count(proof); actor++) add_warp(&c, warp_of(proof, actor));
    for (uint32_t rank = 0; rank < proof->machine.skeleton->cluster_size; rank++) add_cta(&c, &proof->ctas[rank]);
    add_memory(&c);
    add_facts(&c);
    hash_words(&c);
    XXH128_hash_t hash = XXH3_128bits_digest(c.hash);
    XXH3_freeState(c.hash);
    return (State){{hash.low64, hash.high64}, c.frame, c.valuation};
}

#define KEEP(vec) ((vec).at = (vec).count ? arena_copy(proof->round, (vec).at, (vec).count * sizeof *(vec).at) : NULL)

const Frame *keep_frame(Proof *proof, const Frame *frame) {
    Frame *kept = arena_copy(proof->round, frame, sizeof *frame);
    KEEP(kept->ctas);
    KEEP(kept->warps);
    KEEP(kept->mbarriers);
    KEEP(kept->holds);
    KEEP(kept->reads);
    KEEP(kept->pages);
    KEEP(kept->homes);
    KEEP(kept->mmas);
    return kept;
}

bool refine_positions(Proof *proof, const Insn *insn) {
    Indexes operands = {0};
    add_protocol_operands(proof->run.arena, insn, &operands);
    bool is_news = false;
    VEC_EACH (reg, operands) is_news |= !proof->is_position[*reg];
    mark_sources(proof->machine.program, proof->is_position, &operands);
    return is_news;
}

bool refine_period(Proof *proof, Value value, uint64_t period) {
    const Terms *terms = proof->unknowns.terms;
    const Node *node = proof->run.node;
    Indexes leaves = {0};
    term_leaves(terms, proof->run.arena, value, &leaves);
    bool is_news = false;
    const Slot *slot = node->valuation.slots.at;
    VEC_EACH (home, node->frame->homes) {
        if (!home->is_slot) continue;
        Value own = slot++->value;
        if (own.term && truncation_bits(terms, own.term)) own = as_value(terms, terms->all.at[own.term].operands[0]);
        Linear sum = linear_of(terms, own);
        EACH_ADDEND (addend, &sum) {
            uint64_t stride = magnitude(addend->factor);
            if (!is_ring(proof, home) || !lists_register(&leaves, addend->atom) || stride > UINT32_MAX / LONGEST_PERIOD)
                continue;
            uint32_t *known_period = map_slot(proof->arena, &proof->periods, KEY(name_of(proof, home)));
            uint64_t longer = MAX(*known_period, 1);
            longer *= stride * period / common_divisor(longer, stride * period);
            if (longer == *known_period || longer > stride * LONGEST_PERIOD) continue;
            *known_period = (uint32_t)longer;
            is_news = true;
        }
    }
    return is_news;
}
