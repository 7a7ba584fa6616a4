/* Whether a dropped barrier orders two accesses. A guard is a conjunction, so this is unit propagation: suppose that
 * both accesses happen and no barrier between them does, and look for a contradiction. */
#include "extract/dropped_order.h"

#include "extract/machine/extractor.h"
#include "extract/machine/symbolic.h"
#include "extract/terms/solver.h"

typedef struct {
    Terms *terms;
    Arena *arena;
    Values between; /* the guards of the barriers */
    Map holds;      /* truth values, by term */
} Proof;

static void add_conjuncts(const Proof *proof, Value truth, Indexes *conjuncts) {
    if (!truth.term) return;
    const Term *all = proof->terms->all.at;
    const uint32_t *operands = all[truth.term].operands;
    if (all[truth.term].op == T_AND && all[operands[0]].high == 1 && all[operands[1]].high == 1) {
        add_conjuncts(proof, as_value(proof->terms, operands[0]), conjuncts);
        add_conjuncts(proof, as_value(proof->terms, operands[1]), conjuncts);
    } else {
        VEC_PUSH(proof->arena, *conjuncts, truth.term);
    }
}

/* What the guards of all its lanes have in common. */
static Indexes common_conjuncts(const Proof *proof, Arena *arena, const Value guards[WARP_SIZE], Lanes lanes) {
    Map counts = {0};
    Indexes conjuncts = {0};
    uint32_t seen = 0;
    Value last = known(0);
    EACH_LANE (lane, lanes) {
        if (seen && same_value(guards[lane], last)) continue;
        last = guards[lane];
        conjuncts.count = 0;
        add_conjuncts(proof, last, &conjuncts);
        VEC_EACH (conjunct, conjuncts) {
            uint32_t *count = map_slot(proof->arena, &counts, KEY(*conjunct));
            *count += *count == seen;
        }
        seen++;
    }
    Indexes common = {0};
    VEC_EACH (conjunct, conjuncts)
        if (map_get(&counts, KEY(*conjunct)) == seen) VEC_PUSH(arena, common, *conjunct);
    return common;
}

static void suppose_access(Proof *proof, SymbolicLog *log, const Op *access) {
    const SymbolicAccess *symbolic = symbolic_access(log, access);
    if (!symbolic) return;
    uint32_t *index = map_slot(log->arena, &log->conjuncts_by_time, KEY(access->time, access->lanes));
    if (!*index) {
        VEC_PUSH(log->arena, log->conjuncts, common_conjuncts(proof, log->arena, symbolic->guard, access->lanes));
        *index = (uint32_t)log->conjuncts.count;
    }
    VEC_EACH (conjunct, log->conjuncts.at[*index - 1]) map_add(proof->arena, &proof->holds, KEY(*conjunct));
}

static bool some_barrier_runs(Proof *proof) {
    for (size_t known_before = SIZE_MAX; known_before != proof->holds.count;) {
        known_before = proof->holds.count;
        VEC_EACH (guard, proof->between) {
            Indexes conjuncts = {0};
            Indexes open = {0};
            add_conjuncts(proof, *guard, &conjuncts);
            VEC_EACH (conjunct, conjuncts)
                if (!map_get(&proof->holds, KEY(*conjunct))) VEC_PUSH(proof->arena, open, *conjunct);
            if (!open.count) return true;
            if (open.count > 1) continue;
            conjuncts.count = 0;
            add_conjuncts(proof, negation(proof->terms, (Value){0, open.at[0]}), &conjuncts);
            VEC_EACH (conjunct, conjuncts) map_add(proof->arena, &proof->holds, KEY(*conjunct));
        }
    }
    return false;
}

static void add_guard(Proof *proof, Value guard) {
    if (!same_value(guard, known(0))) VEC_PUSH(proof->arena, proof->between, guard);
}

/* Those that come after `early` and before `late`. All the warps of a CTA have dropped the same barriers. */
static void find_between(Proof *proof, const WarpSyncs *ours, const Op *early, const WarpSyncs *theirs,
                         const Op *late) {
    for (size_t index = 0; index < MIN(ours->of_cta.count, theirs->of_cta.count); index++)
        if (early->time <= ours->of_cta.at[index].time && theirs->of_cta.at[index].time < late->time)
            add_guard(proof, ours->of_cta.at[index].guard);
    if (ours != theirs) return;
    VEC_EACH (sync, ours->of_warp)
        if (early->time <= sync->time && sync->time < late->time && !((early->lanes | late->lanes) & ~sync->lanes))
            add_guard(proof, sync->guard);
}

static const WarpSyncs *syncs_of(const SymbolicLog *log, const Warp *warp) {
    uint32_t index = map_get(&log->dropped_by_warp, KEY((uintptr_t)warp));
    return index ? &log->dropped.at[index - 1] : NULL;
}

/* Other accesses need a wait or a fence besides. */
static bool is_plain(const Op *op) {
    return op && op->kind == OP_ACCESS && op->unit == UNIT_THREAD && !(op->flags & IS_NONCOHERENT);
}

/* Whether the run has wrong values if it made the two in another order than a barrier would have. */
static bool do_values_matter(const Extractor *extractor, const Op *first, const Op *second) {
    const Insn *a = &extractor->program->insns.at[first->site];
    const Insn *b = &extractor->program->insns.at[second->site];
    bool a_has_values = a->needs_data && !a->is_arbitrary;
    bool b_has_values = b->needs_data && !b->is_arbitrary;
    return (a_has_values || first->mode != MODE_READ) && (b_has_values || second->mode != MODE_READ) &&
           (a_has_values || b_has_values);
}

static bool is_ordered(Extractor *extractor, SymbolicLog *log, WarpOp first, WarpOp second, bool either_way) {
    const WarpSyncs *ours = syncs_of(log, first.warp);
    const WarpSyncs *theirs = syncs_of(log, second.warp);
    if (!ours || !theirs || ours->cta != theirs->cta || !is_plain(first.op) || !is_plain(second.op)) return false;
    if (first.op->time > second.op->time) return is_ordered(extractor, log, second, first, either_way);
    Proof proof = {.terms = &extractor->terms, .arena = arena_new()};
    find_between(&proof, ours, first.op, theirs, second.op);
    if (either_way || !do_values_matter(extractor, first.op, second.op))
        find_between(&proof, theirs, second.op, ours, first.op);
    if (proof.between.count) {
        suppose_access(&proof, log, first.op);
        suppose_access(&proof, log, second.op);
    }
    bool is_proved = some_barrier_runs(&proof);
    arena_free(proof.arena);
    return is_proved;
}

bool extractor_dropped_sync_orders(Extractor *extractor, const Extraction *extraction, WarpOp first, WarpOp second) {
    return is_ordered(extractor, extraction->symbolic, first, second, false);
}

bool extractor_blurs_read(Extractor *extractor, const Extraction *extraction, WarpOp first, WarpOp second) {
    if (!is_ordered(extractor, extraction->symbolic, first, second, true)) return false;
    Insn *read = &extractor->program->insns.at[(first.op->mode == MODE_READ ? first : second).op->site];
    if (read->form->opcode != I_LD || read->form->scope || read->is_arbitrary) return false;
    read->is_arbitrary = true;
    return true;
}
