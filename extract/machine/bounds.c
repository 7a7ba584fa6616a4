/* Addresses that depend on unknown data: the object that they name, and whether they keep to its bounds and alignment.
 */
#include "extract/machine/bounds.h"

#include "extract/machine/counted_indexes.h"
#include "extract/machine/draw_facts.h"
#include "extract/machine/draws.h"
#include "extract/machine/faults.h"
#include "extract/machine/footprints.h"
#include "extract/machine/index_limits.h"
#include "extract/machine/overruns.h"
#include "extract/machine/places.h"
#include "extract/machine/record.h"
#include "extract/machine/unknown.h"
#include "extract/terms/guess.h"
#include "extract/terms/linear.h"

#define WIDEST_SPAN (UINT64_C(1) << 31)
enum { FEW_PROBED = 1 << 10, MOST_PROBED = 1 << 16 };

/* An access to the frame or to constants is looked at only for its bounds, which are not worth a request for more. */
static bool is_beyond_telling(const Step *step, StateSpace state, Value address) {
    bool is_private = state == STATE_LOCAL || state == STATE_CONST || state == STATE_PARAM;
    return is_private && !step->insn->needs_data && taints(step->terms, address) & (TAINT_OMITTED | TAINT_UNMODELLED);
}

static void assume_in_range(Step *step, const char *message) {
    warn(step, (Fault){KIND_OUT_OF_BOUNDS, ASSUME_INPUTS_IN_RANGE, message, 0});
}

/* An index such as `length - 1` names its object only once its inputs are large enough. */
static bool find_place_by_growing(Step *step, StateSpace state, unsigned lane, Value address, uint64_t *some,
                                  Place *place) {
    Extractor *extractor = step->machine->extractor;
    if (!extractor->growing_input)
        extractor->growing_input =
            arena_copy(extractor->arena, &(Guess){step->terms, .arena = extractor->arena}, sizeof(Guess));
    Guess *guess = extractor->growing_input;
    Arena *arena = arena_new();
    Indexes leaves = {0};
    term_leaves(step->terms, arena, address, &leaves);
    bool is_found = false;
    for (uint64_t size = 1; size < WIDEST_SPAN && !is_found; size *= 2) {
        VEC_EACH (leaf, leaves) guess_set(guess, *leaf, size);
        is_found = find_place(step, state, *some = guess_value(guess, address), lane, place);
    }
    arena_free(arena);
    return is_found;
}

/* One such as `digit - '0'` names it only in a narrow band. */
static bool find_place_in_reach(Step *step, StateSpace state, unsigned lane, Span reach, uint64_t *some, Place *place) {
    uint64_t count = reach.stride ? reach.width / reach.stride : 0;
    for (uint64_t index = 0; index <= MIN(count, MOST_PROBED); index++)
        if (find_place(step, state, *some = reach.first + index * reach.stride, lane, place)) return true;
    return false;
}

/* It takes no input that passes the guard to tell the object, if there is only one to choose from. */
static bool find_only_place_in_reach(Step *step, StateSpace state, unsigned lane, Span reach, uint64_t *some,
                                     Place *place) {
    uint64_t inside = 0;
    if (!reach.stride || reach.width / reach.stride > FEW_PROBED ||
        !find_place_in_reach(step, state, lane, reach, &inside, place))
        return false;
    uint64_t end = inside + (place->end - place->address);
    bool goes_further = end - reach.first <= reach.width && span_clip(&reach, end, reach.first + reach.width);
    if (goes_further && find_place_in_reach(step, state, lane, reach, &(uint64_t){0}, &(Place){0})) return false;
    *some = inside;
    return true;
}

/* The part of an address's reach that lies from `first` to `last`, on multiples of the alignment. */
static Span part_in_object(Span reach, uint64_t first, uint64_t last, uint64_t some, unsigned alignment) {
    if (first > last || !span_clip(&reach, first, last)) reach = (Span){some, 0, 0};
    if (reach.width >= WIDEST_SPAN) {
        uint64_t middle = CLAMP(some, reach.first, reach.first + reach.width);
        uint64_t from = middle - MIN(middle - reach.first, WIDEST_SPAN / 2);
        span_clip(&reach, from, from + WIDEST_SPAN - 1);
    }
    bool is_aligned = reach.first % alignment == 0 && reach.stride % alignment == 0;
    if (is_aligned && reach.width) return reach;
    uint64_t low = (reach.first + alignment - 1) / alignment * alignment;
    uint64_t high = MAX(reach.first + reach.width, low);
    return (Span){low, (high - low) / alignment * alignment, alignment};
}

static bool report_if(Step *step, Value condition, const char *message) {
    if (!decide_on_fault(step, condition)) return false;
    fault(step, KIND_OUT_OF_BOUNDS, "%s", message);
    stop(step, "what follows a bad address is undefined");
    return true;
}

/* For an address that names no object at `some`, nor at any other value that has been probed. */
static void report_stray(Step *step, Value address, Span reach, Value guard, uint64_t some) {
    Terms *t = step->terms;
    bool always_strays = !taints(t, address) && reach.width <= reach.stride * MOST_PROBED;
    Value strays = apply(t, T_AND, guard, apply_to(t, T_EQ, address, some));
    if (!always_strays || !report_if(step, strays, "for every input an access lies outside all memory"))
        stop_unbounded(step, address, "an address");
}

/* The frame and the constants have low addresses of our own making, which a pointer from the input hits by chance. */
static bool is_hit_by_chance(Terms *t, Value address, Span reach, const Place *place) {
    return place->space == SPACE_ANY && reach.width >= GLOBAL_START && sample(t, address) < LOCAL_WINDOW / 2;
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
            skip_store(step, object_key(place), place->end - place->start);
        return false;
    }
    if (!is_usable(step, address, "an address")) return false;
    Value guard = lane_value(&step->warp->guard, lane);
    Span reach = span_of_sum(t, address, guard);
    uint64_t some = sample(t, address);
    if (!find_place(step, state, some, lane, place) &&
        !find_only_place_in_reach(step, state, lane, reach, &some, place) &&
        !find_place_by_growing(step, state, lane, address, &some, place)) {
        Value happens = guard.term ? guard : apply(t, T_ULT, known(0), address);
        if (!is_possible(step, happens)) return false;
        some = sample(t, address);
        /* Only the solver leaves a witness. */
        if (happens.term && !step->machine->hooks->is_possible)
            some = solver_witness(step->machine->extractor->solver, address);
        uint64_t real = some;
        if (!find_place(step, state, some, lane, place) &&
            !find_place_in_reach(step, state, lane, reach, &some, place)) {
            report_stray(step, address, reach, guard, real);
            return false;
        }
    }
    if (is_hit_by_chance(t, address, reach, place)) {
        stop_unbounded(step, address, "an address");
        return false;
    }
    uint64_t shift = some - place->address;
    uint64_t first = place->start + shift;
    uint64_t last = place->end + shift - spread->size;
    Span part = part_in_object(reach, first, last, some, spread->alignment);
    spread->unbounded |= place->space == SPACE_GLOBAL && reach.width >= WIDEST_SPAN;
    if (first <= last && span_is_within(reach, first, last)) spread->inside |= LANE_BIT(lane);
    if (reach.first % spread->alignment == 0 && reach.stride % spread->alignment == 0)
        spread->aligned |= LANE_BIT(lane);
    move_place(place, part.first - some);
    spread->spans[lane] = part.width + spread->size;
    spread->strides[lane] = part.stride;
    spread->addresses[lane] = apply_to(t, T_SUB, address, shift);
    spread->unsure |= LANE_BIT(lane);
    return true;
}

/* The assumption covers only what the kernel is known not to test. */
static void leave_to_caller(const Bounding *b, const char *message) {
    Machine *machine = b->step->machine;
    VEC_EACH (index, b->indexes)
        if (is_loosened_by_draws(machine, index->offset, true) && stops_drawing_for(machine, index->offset)) return;
    if (machine->hooks->bars_assumption && machine->hooks->bars_assumption(b->step))
        stop(b->step, "this address comes from what a loop has computed, and may be misaligned or out of bounds");
    else if (b->has_open_question)
        stop(b->step, "the solver cannot tell whether an address that comes from the input is within bounds and "
                      "aligned; give the input a range with --range");
    else
        assume_in_range(b->step, message);
}

static const char *describe_overrun(const Bounding *b, const Spread *spread) {
    return arena_printf(b->step->machine->arena,
                        "for some input an access of %u bytes lies outside the %ld bytes that it indexes", spread->size,
                        b->indexes.at[0].last + spread->size);
}

static void check_sides(Bounding *b, Spread *spread) {
    for (Side side = BELOW; side <= ABOVE && !has_ended(b->step); side++) {
        Value overrun = any_overrun(b, side, 0);
        Possibility overruns = bounding_ask(b, overrun);
        if (overruns == IMPOSSIBLE) continue;
        if (overruns == POSSIBLE) {
            Value faulty = faulty_overrun(b, side);
            /* Unless it is reported, this scenario is one in which it does not happen. */
            if (report_if(b->step, faulty, describe_overrun(b, spread)) || same_value(faulty, overrun)) continue;
            if (bounding_ask(b, overrun) == IMPOSSIBLE) continue;
        }
        spread->unbounded = true;
        VEC_EACH (index, b->indexes)
            limit_index(b->step->machine->extractor, index->offset, index->guard, 0, (uint64_t)index->last);
        leave_to_caller(
            b,
            "an index that comes from the input may lie outside its buffer, on a side that no test is seen to cover");
    }
}

static void check_alignment(Bounding *b, const Spread *spread) {
    Terms *t = b->step->terms;
    Value any = known(0);
    Value all = known(1);
    Value anywhere = known(0);
    Indexes leaves = {0};
    EACH_LANE (lane, spread->unsure) {
        Value guard = lane_value(&b->step->warp->guard, lane);
        Value is_off = apply(t, T_ULT, known(0), apply_to(t, T_AND, spread->addresses[lane], spread->alignment - 1));
        any = apply(t, T_OR, any, apply(t, T_AND, guard, is_off));
        all = apply(t, T_AND, all, apply(t, T_OR, negation(t, guard), negation(t, is_off)));
        anywhere = apply(t, T_OR, anywhere, guard);
        if (is_off.term) term_leaves(t, b->arena, is_off, &leaves);
    }
    if (bounding_ask(b, any) == IMPOSSIBLE) return;
    if (stops_drawing_for(b->step->machine, any)) return;
    bool has_ranges = true;
    VEC_EACH (leaf, leaves) has_ranges &= bounding_has_range(b, *leaf);
    if (has_ranges || bounding_ask(b, apply(t, T_AND, all, anywhere)) == IMPOSSIBLE)
        report_if(b->step, any,
                  arena_printf(b->step->machine->arena, "for some input an address is not a multiple of %u",
                               spread->alignment));
    else
        leave_to_caller(b, "an address that comes from the input may be misaligned");
}

/* False if the index is left to the usual rules: it has no draw, or it has an input that nothing limits. Otherwise
 * `overruns` takes in when it does. */
static bool judge_drawn_index(const Machine *machine, const Index *index, Value *overruns) {
    Terms *t = machine->terms;
    if (!is_loosened_by_draws(machine, index->offset, false) || index->last < 0) return false;
    Value overrun = apply(t, T_AND, index->guard, apply(t, T_ULT, known((uint64_t)index->last), index->offset));
    const DrawLog *log = machine->extraction->draws;
    /* One lane that may overrun is enough to leave the access in doubt. */
    bool is_in_doubt = !same_value(*overruns, known(0));
    if (!is_in_doubt && draws_keep_below(machine->extractor, log, index->guard, index->offset, (uint64_t)index->last))
        return true;
    bool is_limited = span_of(t, index->offset, index->guard).width < WIDEST_SPAN ||
                      is_loosened_by_draws(machine, index->offset, true);
    if (!is_limited || taints(t, index->offset) & TAINT_ARBITRARY) return false;
    *overruns = apply(t, T_OR, *overruns, overrun);
    return true;
}

/* A sum over all lanes would burden every later question. So it gives way to the input that has just met it. */
static void narrow_to_witness(Machine *machine, Value condition) {
    Terms *t = machine->terms;
    Values *conditions = &machine->extraction->conditions;
    if (extractor_needs_witness(machine->extractor, condition)) {
        VEC_PUSH(machine->arena, *conditions, condition);
        return;
    }
    Indexes leaves = {0};
    term_leaves(t, machine->arena, condition, &leaves);
    VEC_EACH (id, leaves) {
        Value leaf = {0, *id};
        Value is_witness = apply_to(t, T_EQ, leaf, solver_witness(machine->extractor->solver, leaf));
        if (is_witness.term) VEC_PUSH(machine->arena, *conditions, is_witness);
    }
}

/* With draws, the check cannot end in "verified" now. So the scenario is narrowed to an error, if it has one. */
static void report_drawn_overrun(Step *step, const Spread *spread, Value overruns) {
    Machine *machine = step->machine;
    Extraction *extraction = machine->extraction;
    machine->skeleton->gap = "an index may lie outside its buffer in some order of the atomics that it comes from";
    if (!extractor_shows_in_run_order(machine->extractor, extraction, overruns)) return;
    Value real = extractor_in_run_order(machine->extractor, extraction, overruns);
    if (real.term) narrow_to_witness(machine, real);
    const char *message = arena_printf(
        machine->arena, "an access of %u bytes, whose index comes from an atomic, can lie outside its buffer",
        spread->size);
    /* The condition has the guards in it. */
    emit_fault(step, OP_FAULT, (Fault){.kind = KIND_OUT_OF_BOUNDS, .message = message});
    stop(step, "what follows a bad address is undefined");
}

/* Z3 would take long to find such an input, and longer still to go on without it. */
static bool reports_counted_overrun(const Bounding *b, const Spread *spread) {
    Machine *machine = b->step->machine;
    Value overrun = guess_counted_overrun(b);
    if (!overrun.term) return false;
    machine->skeleton->gap = "only one input that takes a count of flags outside its buffer is followed";
    narrow_to_witness(machine, overrun);
    emit_fault(b->step, OP_FAULT, (Fault){.kind = KIND_OUT_OF_BOUNDS, .message = describe_overrun(b, spread)});
    stop(b->step, "what follows a bad address is undefined");
    return true;
}

void check_unknown_addresses(Step *step, Spread *spread) {
    Terms *t = step->terms;
    Totals totals;
    totals_begin(&totals, t);
    Bounding b = {.step = step, .arena = arena_new()};
    Value drawn_overruns = known(0);
    EACH_LANE (lane, spread->unsure) {
        const Place *place = &spread->places[lane];
        Value address = spread->addresses[lane];
        bool is_sized = place->end - place->start < 2 * UNSIZED_REACH;
        if (!is_sized || spread->inside >> lane & 1) continue;
        Index index = {lane_value(&step->warp->guard, lane), apply_to(t, T_SUB, address, place->start),
                       .last = (int64_t)(place->end - place->start - spread->size)};
        if (index.last < 0 && report_if(step, index.guard, "an access is larger than all that it indexes")) break;
        if (index.last < 0) continue;
        if (place->space == SPACE_SHARED) index.offset = apply_to(t, T_SEXT, index.offset, 32);
        if (fits_as_count(step->machine, &totals, &index)) continue;
        if (!judge_drawn_index(step->machine, &index, &drawn_overruns)) VEC_PUSH(b.arena, b.indexes, index);
    }
    totals_end(&totals);
    if (!same_value(drawn_overruns, known(0))) report_drawn_overrun(step, spread, drawn_overruns);
    if (b.indexes.count && !has_ended(step) && !reports_counted_overrun(&b, spread)) check_sides(&b, spread);
    if (!has_ended(step) && spread->unsure & ~spread->aligned) check_alignment(&b, spread);
    if (has_ended(step)) spread->valid = 0;
    arena_free(b.arena);
}
