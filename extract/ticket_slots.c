/* An access that a ticket indexes may lie anywhere in its array, so every two would be a question for the solver. But
 * if each keeps within the elements of its own ticket, and nothing else touches the array, only those of one ticket can
 * meet. Their footprints are then those that they would have if all lanes drew, in the order of the run. */
#include "extract/machine/draw_facts.h"
#include "extract/machine/symbolic.h"
#include "extract/terms/guess.h"
#include "extract/terms/linear.h"
#include "skeleton/warps.h"

/* The elements that one counter's tickets stand for. */
typedef struct {
    uint32_t dispenser;
    uint64_t base, stride;
    Interval reach; /* of its accesses */
} TicketArray;

/* An access, and the runs that it is to have. */
typedef struct {
    Op *op;
    Run runs[WARP_SIZE];
    size_t count;
} Move;

typedef struct {
    Extractor *extractor;
    const Extraction *extraction;
    Arena *arena;
    uint64_t *slots; /* by draw: the tickets that all before it could take */
    VEC(TicketArray) arrays;
    VEC(Move) moves;
    Intervals others; /* the bytes of all other global accesses */
} Slots;

/* One lane of an access. */
typedef struct {
    Value guard, address;
    uint32_t size;
    Interval reach;
} LaneAccess;

static Value element_at(Terms *t, const TicketArray *array, Value index) {
    return apply_to(t, T_ADD, apply_to(t, T_MUL, index, array->stride), array->base);
}

static bool keeps_to_ticket(const Slots *slots, const LaneAccess *access, const Draw *ticket,
                            const TicketArray *array) {
    Terms *t = &slots->extractor->terms;
    Value first = element_at(t, array, ticket->share);
    Value end = element_at(t, array, apply(t, T_ADD, ticket->share, ticket->operand));
    if (lies_above(t, access->guard, access->address, first, 0) &&
        lies_above(t, access->guard, end, access->address, access->size))
        return true;
    Question lemma;
    question_begin(&lemma, slots->extractor, slots->extraction->draws, true);
    Value address = question_part(&lemma, access->address);
    Value is_below = apply(t, T_ULT, address, question_part(&lemma, first));
    Value is_above = apply(t, T_ULT, question_part(&lemma, end), apply_to(t, T_ADD, address, access->size));
    Value strays = apply(t, T_OR, is_below, is_above);
    return question_is_refuted(&lemma, apply(t, T_AND, question_part(&lemma, access->guard), strays), SMALL_EFFORT);
}

/* Only a proposal: what the address is for the first ticket, and how it moves with the next. */
static TicketArray guess_array(const Slots *slots, const LaneAccess *access, const Draw *ticket,
                               const Indexes *leaves) {
    const DrawLog *log = slots->extraction->draws;
    Guess guess = {&slots->extractor->terms, .arena = arena_new()};
    guess_inputs(&guess, &(Values){0}, access->guard);
    VEC_EACH (leaf, *leaves)
        if (draw_of_leaf(log, *leaf)) guess_set(&guess, *leaf, 0);
    uint64_t base = guess_value(&guess, access->address);
    guess_set(&guess, ticket->leaf, 1);
    uint64_t stride = (guess_value(&guess, access->address) - base) / log->dispensers.at[ticket->dispenser].given.unit;
    arena_free(guess.arena);
    return (TicketArray){ticket->dispenser, base, stride, access->reach};
}

static TicketArray *array_for(Slots *slots, const LaneAccess *access, const Draw *ticket, const Indexes *leaves) {
    VEC_EACH (array, slots->arrays)
        if (array->dispenser == ticket->dispenser && intervals_overlap(array->reach, access->reach))
            return keeps_to_ticket(slots, access, ticket, array) ? array : NULL;
    TicketArray array = guess_array(slots, access, ticket, leaves);
    uint64_t total = slots->extraction->draws->dispensers.at[ticket->dispenser].given.total;
    bool is_plausible = array.stride && array.stride <= UINT32_MAX / total && array.base <= access->reach.end;
    if (!is_plausible || !keeps_to_ticket(slots, access, ticket, &array)) return NULL;
    VEC_PUSH(slots->arena, slots->arrays, array);
    return &VEC_LAST(slots->arrays);
}

static bool is_single_counter(const Dispenser *dispenser) {
    uint64_t span = dispenser->words.end - dispenser->words.start;
    return is_ticket_kind(dispenser->operation.kind) && span == dispenser->operation.size;
}

/* False if no ticket is found to own the access. */
static bool find_slot(Slots *slots, const LaneAccess *access, Interval *slot) {
    const DrawLog *log = slots->extraction->draws;
    Indexes leaves = {0};
    term_leaves(&slots->extractor->terms, slots->arena, access->address, &leaves);
    VEC_EACH (leaf, leaves) {
        const Draw *ticket = draw_of_leaf(log, *leaf);
        if (!ticket || ticket->dispenser == NO_DISPENSER) continue;
        if (!is_single_counter(&log->dispensers.at[ticket->dispenser])) continue;
        TicketArray *array = array_for(slots, access, ticket, &leaves);
        if (!array) continue;
        array->reach.start = MIN(array->reach.start, access->reach.start);
        array->reach.end = MAX(array->reach.end, access->reach.end);
        uint64_t length = highest(&slots->extractor->terms, ticket->operand) * array->stride;
        *slot = interval_at(array->base + slots->slots[ticket - log->draws.at] * array->stride, length);
        return true;
    }
    return false;
}

static bool plan_move(Slots *slots, Op *op) {
    const SymbolicLog *log = slots->extraction->symbolic;
    uint32_t index = map_get(&log->access_by_time, KEY(op->time));
    const SymbolicAccess *symbolic = index ? &log->accesses.at[index - 1] : NULL;
    if (!symbolic || !symbolic->size || symbolic->unbounded || op->flags & IS_COLLECTIVE) return false;
    const Shape *shape = &slots->extraction->skeleton->shapes.at[op->access.shape];
    Move move = {.op = op};
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
        EACH_LANE (lane, run->lanes & op->lanes) {
            Interval reach = interval_at(op->address + (uint64_t)run->offset, run->length);
            LaneAccess access = {symbolic->guard[lane], symbolic->address[lane], symbolic->size, reach};
            Interval slot;
            if (move.count == WARP_SIZE || !find_slot(slots, &access, &slot)) return false;
            move.runs[move.count++] = (Run){(int64_t)slot.start, (uint32_t)(slot.end - slot.start), LANE_BIT(lane)};
        }
    VEC_PUSH(slots->arena, slots->moves, move);
    return true;
}

static void note_other(Slots *slots, const Op *op) {
    const Shape *shape = &slots->extraction->skeleton->shapes.at[op->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
        intervals_add(slots->arena, &slots->others, interval_at(op->address + (uint64_t)run->offset, run->length));
}

static bool arrays_stand_alone(Slots *slots) {
    intervals_tidy(&slots->others);
    VEC_EACH (array, slots->arrays) {
        if (intervals_touch(&slots->others, array->reach)) return false;
        for (const TicketArray *earlier = slots->arrays.at; earlier < array; earlier++)
            if (intervals_overlap(earlier->reach, array->reach)) return false;
    }
    return true;
}

static uint64_t *number_slots(Arena *arena, const Terms *terms, const DrawLog *log) {
    uint64_t *slots = NEW_ARRAY(arena, uint64_t, log->draws.count);
    VEC_EACH (dispenser, log->dispensers) {
        uint64_t taken = 0;
        VEC_EACH (index, dispenser->draws) {
            slots[*index] = taken;
            taken += highest(terms, log->draws.at[*index].operand);
        }
    }
    return slots;
}

void extractor_give_tickets_slots(Extractor *extractor, const Extraction *extraction) {
    if (!extraction_has_draws(extraction) || !extraction->draws->dispensers.count) return;
    Slots slots = {.extractor = extractor, .extraction = extraction, .arena = arena_new()};
    slots.slots = number_slots(slots.arena, &extractor->terms, extraction->draws);
    EACH_OP (op, cta, extraction->skeleton)
        if (op->kind == OP_ACCESS && op->space == SPACE_GLOBAL && !plan_move(&slots, op)) note_other(&slots, op);
    if (arrays_stand_alone(&slots))
        VEC_EACH (move, slots.moves)
            skeleton_move_access(extraction->draws->arena, extraction->skeleton, move->op, move->runs, move->count);
    arena_free(slots.arena);
}
