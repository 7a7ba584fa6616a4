/* Addresses that depend on unknown data. Where the kernel or the launch has limited an index and it still overruns, that
 * is an error. An index that nothing limits is the caller's promise, and an assumption. */
#include "extract/run/memory.h"

#define WIDEST_SPAN (UINT64_C(1) << 31)
/* No test that is meant to keep an index within its buffer lets it get so many bytes outside. */
#define FAR (INT64_C(1) << 30)

typedef enum { BELOW, ABOVE } Side;

/* An access to the frame or to constants is looked at only for its bounds, which are not worth a request for more. */
static bool is_beyond_telling(const Step *step, StateSpace state, Value address) {
    bool is_private = state == STATE_LOCAL || state == STATE_CONST;
    return is_private && !step->insn->needs_data && taints(step->terms, address) & (TAINT_OMITTED | TAINT_UNMODELLED);
}

static void assume_in_range(Step *step, const char *message) {
    warn(step, (Fault){KIND_OUT_OF_BOUNDS, ASSUME_INPUTS_IN_RANGE, message, 0});
}

/* An unknown address stays within the object that it names when all unknowns are at their lowest. */
bool bound_address(Step *step, StateSpace state, unsigned lane, Spread *spread) {
    Terms *t = step->terms;
    Value address = spread->addresses[lane];
    if (state == STATE_SHARED || state == STATE_CLUSTER) address = truncated(t, address, 32);
    Place *place = &spread->places[lane];
    if (is_beyond_telling(step, state, address)) {
        assume_in_range(step, "an index that the launch does not give may lie outside its array");
        if (step->form->opcode == I_ST && find_place(step, state, sample(t, address), lane, place))
            memory_skip(step->machine, object_key(place), place->end - place->start, step->pc);
        return false;
    }
    if (!is_usable(step, address, "an address")) return false;
    Value guard = lane_value(&step->warp->guard, lane);
    uint64_t some = sample(t, address);
    if (!find_place(step, state, some, lane, place)) {
        if (!is_possible(step, guard.term ? guard : apply(t, T_ULT, known(0), address))) return false;
        some = solver_witness(step->machine->extractor->solver, address);
        if (!find_place(step, state, some, lane, place)) return stop_unbounded(step, address, "an address"), false;
    }
    uint64_t shift = some - place->address, first = place->start + shift, last = place->end + shift - spread->size;
    uint64_t low = MAX(lowest(t, address), first), high = MIN(highest(t, address), last);
    if (high - low >= WIDEST_SPAN)
        low = MAX(low, some - MIN(some - low, WIDEST_SPAN / 2)), high = MIN(high, low + WIDEST_SPAN - 1);
    spread->unbounded |= place->space == SPACE_GLOBAL && highest(t, address) - lowest(t, address) >= WIDEST_SPAN;
    low = (low + spread->size - 1) / spread->size * spread->size;
    place->key += low - some, place->address += low - some;
    spread->spans[lane] = high - MIN(low, high) + spread->size;
    spread->addresses[lane] = apply_to(t, T_SUB, address, shift);
    spread->unsure |= LANE_BIT(lane);
    return true;
}

/* One lane's access, relative to its object. */
typedef struct {
    Value guard, offset; /* the latter signed */
    int64_t last;        /* the highest offset at which it fits */
    Indexes leaves;
} Index;

typedef struct {
    Step *step;
    Arena *arena;
    VEC(Index) indexes;
} Bounding;

/* A question that is too hard counts as open, which leaves the assumption. */
static Possibility ask(const Bounding *b, Value condition) {
    if (!condition.term) return condition.bits ? POSSIBLE : IMPOSSIBLE;
    return solver_check(b->step->machine->extractor->solver, &b->step->machine->extraction->conditions, condition);
}

static bool is_ranged(const Bounding *b, uint32_t leaf) {
    return map_get(&b->step->machine->extractor->ranged, KEY(leaf));
}

static Value beyond(Terms *t, const Index *index, Side side, int64_t margin) {
    Value is_out = side == ABOVE ? apply(t, T_SLT, known((uint64_t)(index->last + margin)), index->offset)
                                 : apply_to(t, T_SLT, index->offset, (uint64_t)-margin);
    return apply(t, T_AND, index->guard, is_out);
}

static Value any_beyond(const Bounding *b, Side side, int64_t margin) {
    Value any = known(0);
    VEC_EACH (index, b->indexes) any = apply(b->step->terms, T_OR, any, beyond(b->step->terms, index, side, margin));
    return any;
}

/* Whether the offset is a sum of multiples of inputs with no range: no mask, remainder or clamp limits it. */
static bool is_raw(const Bounding *b, Value value, Map *seen) {
    const Terms *t = b->step->terms;
    if (!value.term || (*map_slot(b->arena, seen, KEY(value.term)))++) return true;
    const Term *term = &t->all.at[value.term];
    if (term->op == T_INPUT || term->op == T_OPAQUE || term->op == T_CALL) return !is_ranged(b, value.term);
    Value second = as_value(t, term->operands[1]);
    bool only_wraps = term->op == T_AND && !second.term && second.bits >= UINT32_MAX / 2;
    bool is_linear = term->op == T_ADD || term->op == T_SUB || term->op == T_MUL || term->op == T_SHL || term->op == T_SEXT;
    return (only_wraps || is_linear) && is_raw(b, as_value(t, term->operands[0]), seen) && is_raw(b, second, seen);
}

static Value signed_leaf(Terms *t, uint32_t leaf) {
    return apply_to(t, T_SEXT, (Value){0, leaf}, 8UL * MAX(t->all.at[leaf].size, 1));
}

/* A test against another unknown leaves an input most of its values, so it does not count. */
static bool is_tested(const Bounding *b, const Index *index, uint32_t leaf, Side side) {
    Terms *t = b->step->terms;
    unsigned bits = 8U * t->all.at[leaf].size;
    if (!bits || is_ranged(b, leaf)) return true;
    if (bits < 32) {
        /* Whether it is signed does not show, so any end that is cut off counts for both sides. */
        const uint64_t ends[] = {low_bits(bits), low_bits(bits - 1), low_bits(bits - 1) + 1};
        for (size_t end = 0; end < LENGTH(ends); end++)
            if (ask(b, apply(t, T_AND, index->guard, apply_to(t, T_EQ, (Value){0, leaf}, ends[end]))) == IMPOSSIBLE)
                return true;
        return false;
    }
    uint64_t quarter = UINT64_C(1) << (bits - 2);
    Value is_extreme = side == ABOVE ? apply(t, T_SLT, known(quarter), signed_leaf(t, leaf))
                                     : apply_to(t, T_SLT, signed_leaf(t, leaf), -quarter);
    return ask(b, apply(t, T_AND, index->guard, is_extreme)) == IMPOSSIBLE;
}

/* The inputs that overrun one side in spite of a test of that side, with no help from a side that is untested. */
static Value overrun_past_test(const Bounding *b, const Index *index, Side side) {
    Terms *t = b->step->terms;
    bool has_test = false;
    VEC_EACH (leaf, index->leaves) has_test = has_test || (!is_ranged(b, *leaf) && is_tested(b, index, *leaf, side));
    if (!has_test) return known(0);
    Value overrun = beyond(t, index, side, 0);
    VEC_EACH (leaf, index->leaves) {
        Value value = signed_leaf(t, *leaf);
        if (!is_tested(b, index, *leaf, BELOW)) overrun = apply(t, T_AND, overrun, negation(t, apply_to(t, T_SLT, value, 0)));
        if (!is_tested(b, index, *leaf, ABOVE)) overrun = apply(t, T_AND, overrun, apply_to(t, T_SLT, value, 1));
    }
    return overrun;
}

/* The inputs for which an overrun of this side is the kernel's fault. */
static Value faulty_overrun(const Bounding *b, Side side) {
    const Index *first = b->indexes.at;
    bool has_wide_leaf = false;
    VEC_EACH (leaf, first->leaves) has_wide_leaf |= b->step->terms->all.at[*leaf].size > 4;
    bool is_limited = has_wide_leaf || !is_raw(b, first->offset, &(Map){0});
    if (is_limited && ask(b, any_beyond(b, side, FAR)) == IMPOSSIBLE) return any_beyond(b, side, 0);
    VEC_EACH (index, b->indexes) {
        Value overrun = overrun_past_test(b, index, side);
        if (ask(b, overrun) == POSSIBLE) return overrun;
    }
    return known(0);
}

static bool report_if(Step *step, Value condition, const char *message) {
    if (!decide(step, condition)) return false;
    fault(step, KIND_OUT_OF_BOUNDS, "%s", message);
    stop(step, "what follows a bad address is undefined");
    return true;
}

static void check_sides(Bounding *b, Spread *spread) {
    for (Side side = BELOW; side <= ABOVE && !has_ended(b->step); side++) {
        if (ask(b, any_beyond(b, side, 0)) == IMPOSSIBLE) continue;
        const char *message =
            arena_printf(b->step->machine->arena, "for some input an access of %u bytes lies outside the %ld bytes that it indexes",
                         spread->size, b->indexes.at[0].last + spread->size);
        if (report_if(b->step, faulty_overrun(b, side), message) || ask(b, any_beyond(b, side, 0)) == IMPOSSIBLE) continue;
        spread->unbounded = true;
        assume_in_range(b->step, "an index that comes from the input may lie outside its buffer, on a side that the kernel does not test");
    }
}

static void check_alignment(Bounding *b, const Spread *spread) {
    Terms *t = b->step->terms;
    Value any = known(0), all = known(1), anywhere = known(0);
    Indexes leaves = {0};
    EACH_LANE (lane, spread->unsure) {
        Value guard = lane_value(&b->step->warp->guard, lane);
        Value is_off = apply(t, T_ULT, known(0), apply_to(t, T_AND, spread->addresses[lane], spread->size - 1));
        any = apply(t, T_OR, any, apply(t, T_AND, guard, is_off));
        all = apply(t, T_AND, all, apply(t, T_OR, negation(t, guard), negation(t, is_off)));
        anywhere = apply(t, T_OR, anywhere, guard);
        if (is_off.term) term_leaves(t, b->arena, is_off, &leaves);
    }
    if (ask(b, any) == IMPOSSIBLE) return;
    bool has_ranges = true;
    VEC_EACH (leaf, leaves) has_ranges &= is_ranged(b, *leaf);
    if (has_ranges || ask(b, apply(t, T_AND, all, anywhere)) == IMPOSSIBLE)
        report_if(b->step, any, arena_printf(b->step->machine->arena, "for some input an address is not a multiple of %u", spread->size));
    else
        assume_in_range(b->step, "an address that comes from the input may be misaligned");
}

void check_unknown_addresses(Step *step, Spread *spread) {
    Terms *t = step->terms;
    Bounding b = {.step = step, .arena = arena_new()};
    EACH_LANE (lane, spread->unsure) {
        const Place *place = &spread->places[lane];
        Value address = spread->addresses[lane];
        bool is_sized = place->end - place->start < 2 * UNSIZED_REACH;
        if (!is_sized || (lowest(t, address) >= place->start && highest(t, address) <= place->end - spread->size)) continue;
        Index index = {lane_value(&step->warp->guard, lane), apply_to(t, T_SUB, address, place->start),
                       .last = (int64_t)(place->end - place->start - spread->size)};
        if (place->space == SPACE_SHARED) index.offset = apply_to(t, T_SEXT, index.offset, 32);
        term_leaves(t, b.arena, address, &index.leaves);
        VEC_PUSH(b.arena, b.indexes, index);
    }
    if (b.indexes.count) check_sides(&b, spread);
    if (!has_ended(step)) check_alignment(&b, spread);
    if (has_ended(step)) spread->valid = 0;
    arena_free(b.arena);
}
