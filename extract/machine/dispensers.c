/* A dispenser lives from its first draw until other writes have replaced all its words. Those writes race with any draw
 * that is not ordered with them, so in a kernel with no race every order has the same draws in each dispenser. */
#include "extract/machine/dispensers.h"

#include "base/divisor.h"
#include "extract/machine/memory.h"

#include <assert.h>

enum { MOST_SCANNED_WORDS = 1 << 20, MOST_GROWTHS = 6 };

static Indexes *dispensers_of(Machine *machine, uint64_t object_key) {
    DrawLog *log = machine->extraction->draws;
    uint32_t *slot = map_slot(machine->arena, &log->objects, KEY(object_key));
    if (!*slot) {
        VEC_PUSH(machine->arena, log->in_use, (Indexes){0});
        *slot = (uint32_t)log->in_use.count;
    }
    return &log->in_use.at[*slot - 1];
}

static Values read_starts(Machine *machine, uint64_t key, uint64_t span, unsigned size) {
    Values starts = {0};
    uint64_t words = span / size;
    if (words > MOST_SCANNED_WORDS) return starts;
    VEC_PUSH(machine->arena, starts, memory_load(machine, key, size));
    for (uint64_t word = 1; word < words; word++) {
        Value start = memory_load(machine, key + word * size, size);
        if (words <= MOST_CANDIDATES)
            VEC_PUSH(machine->arena, starts, start);
        else if (!same_value(start, starts.at[0]))
            return (Values){0};
    }
    return starts;
}

static uint32_t open_dispenser(Machine *machine, const Place *place, uint64_t span, DrawOperation operation) {
    DrawLog *log = machine->extraction->draws;
    Extractor *extractor = machine->extractor;
    DrawState *state = &extractor->draws;
    uint32_t life = (*map_slot(machine->arena, &log->counts, KEY(place->key, span)))++;
    uint32_t *supply = map_slot(extractor->arena, &state->supply_index, KEY(place->key, span, life));
    if (!*supply) {
        VEC_PUSH(extractor->arena, state->supplies, (Supply){0});
        *supply = (uint32_t)state->supplies.count;
    }
    Dispenser dispenser = {.words = interval_at(place->address, span),
                           .operation = operation,
                           .supply = *supply - 1,
                           .given = state->supplies.at[*supply - 1]};
    if (operation.kind) dispenser.starts = read_starts(machine, place->key, span, operation.size);
    VEC_PUSH(machine->arena, log->dispensers, dispenser);
    return (uint32_t)log->dispensers.count - 1;
}

static bool takes_in(const Dispenser *dispenser, Interval words, DrawOperation operation) {
    const DrawOperation *own = &dispenser->operation;
    bool is_alike = own->kind == operation.kind && own->size == operation.size && own->parameter == operation.parameter;
    return is_alike && !dispenser->is_closed && dispenser->words.start <= words.start &&
           words.end <= dispenser->words.end;
}

uint32_t find_dispenser(Machine *machine, const Place *place, uint64_t span, DrawOperation operation) {
    const DrawLog *log = machine->extraction->draws;
    Indexes *in_use = dispensers_of(machine, object_key(place));
    Interval words = interval_at(place->address, span);
    VEC_EACH (index, *in_use) {
        const Dispenser *dispenser = &log->dispensers.at[*index];
        if (!intervals_overlap(dispenser->words, words)) continue;
        /* Atomics that draw nothing may mix as they like. */
        if (takes_in(dispenser, words, operation)) return *index;
        if (operation.kind || dispenser->operation.kind) return NO_DISPENSER;
    }
    VEC_PUSH(machine->arena, *in_use, open_dispenser(machine, place, span, operation));
    return VEC_LAST(*in_use);
}

Value start_at(Machine *machine, const Dispenser *dispenser, Value address) {
    Terms *t = machine->terms;
    unsigned size = dispenser->operation.size;
    if (!dispenser->starts.count)
        return term_call(t, START_KEY | dispenser->supply, size, TAINT_ARBITRARY, address, known(0));
    Value start = dispenser->starts.at[0];
    for (size_t word = 1; word < dispenser->starts.count; word++) {
        Value is_here = apply_to(t, T_EQ, address, dispenser->words.start + word * size);
        start = choose(t, is_here, dispenser->starts.at[word], start);
    }
    return start;
}

void ask_supply(Dispenser *dispenser, const Terms *terms, Value amount, uint32_t times) {
    assert(highest(terms, amount) <= MOST_TICKETS);
    uint64_t divisor = amount.term ? UINT64_C(1) << MIN(terms->all.at[amount.term].zeros, 31) : amount.bits;
    dispenser->asked.total += highest(terms, amount) * times;
    dispenser->asked.unit = common_divisor(dispenser->asked.unit, divisor);
}

static bool is_overwritten_after(Machine *machine, Dispenser *dispenser, const Op *write) {
    const Shape *shape = &machine->skeleton->shapes.at[write->access.shape];
    bool replaces = write->mode == MODE_WRITE && !(write->flags & IS_UNCERTAIN);
    bool touches = false;
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
        Interval bytes = interval_at(write->address + (uint64_t)run->offset, run->length);
        if (!intervals_overlap(bytes, dispenser->words)) continue;
        touches = true;
        if (replaces && run->lanes & write->lanes) intervals_add(machine->arena, &dispenser->overwritten, bytes);
    }
    if (!touches) return false;
    dispenser->is_closed = true;
    intervals_tidy(&dispenser->overwritten);
    return intervals_cover(&dispenser->overwritten, dispenser->words);
}

void close_dispensers(Machine *machine, uint64_t object_key, const Op *write) {
    DrawLog *log = machine->extraction->draws;
    if (!map_get(&log->objects, KEY(object_key))) return;
    Indexes *in_use = dispensers_of(machine, object_key);
    size_t kept = 0;
    VEC_EACH (index, *in_use)
        if (!is_overwritten_after(machine, &log->dispensers.at[*index], write)) in_use->at[kept++] = *index;
    in_use->count = kept;
}

void note_counter_read(Machine *machine, const Place *place, unsigned size, Value value) {
    DrawLog *log = machine->extraction->draws;
    if (!map_get(&log->objects, KEY(object_key(place)))) return;
    Terms *t = machine->terms;
    VEC_EACH (index, *dispensers_of(machine, object_key(place))) {
        Dispenser *counter = &log->dispensers.at[*index];
        counter->is_read |= intervals_overlap(counter->words, interval_at(place->address, size));
        bool is_its_word = counter->words.start == place->address && counter->words.end == place->address + size;
        if (!is_its_word || counter->is_closed || counter->operation.size != size) continue;
        if (counter->operation.kind != DRAW_ADD && counter->operation.kind != DRAW_INCREMENT) continue;
        Value taken = truncated(t, apply(t, T_SUB, value, counter->starts.at[0]), 8 * size);
        if (value.term) map_add(machine->arena, &log->sums, KEY(value.term));
        for (; counter->limited < counter->draws.count; counter->limited++) {
            Draw *ticket = &log->draws.at[counter->draws.at[counter->limited]];
            ticket->limit = taken;
            ticket->has_limit = true;
        }
    }
}

/* An increment goes back to 0 after its limit [PTX ISA, atom]. If only the last does, a load alone can tell. */
static bool may_wrap(const Terms *terms, const Dispenser *dispenser) {
    if (dispenser->asked.total > MOST_TICKETS) return true;
    if (dispenser->operation.kind != DRAW_INCREMENT) return false;
    bool wraps = !dispenser->starts.count || dispenser->operation.size > sizeof(uint32_t);
    VEC_EACH (start, dispenser->starts)
        wraps |= highest(terms, *start) + dispenser->asked.total > dispenser->operation.parameter + !dispenser->is_read;
    return wraps;
}

SupplyOutcome learn_supplies(Machine *machine) {
    DrawState *state = &machine->extractor->draws;
    bool has_grown = false;
    VEC_EACH (dispenser, machine->extraction->draws->dispensers) {
        if (may_wrap(machine->terms, dispenser)) return SUPPLY_UNBOUNDED;
        Supply *supply = &state->supplies.at[dispenser->supply];
        supply->total = MAX(supply->total, dispenser->asked.total);
        supply->unit = common_divisor(supply->unit, dispenser->asked.unit);
        has_grown |= supply->total != dispenser->given.total || supply->unit != dispenser->given.unit;
    }
    state->growths = has_grown ? state->growths + 1 : 0;
    if (state->growths > MOST_GROWTHS) return SUPPLY_UNBOUNDED;
    return has_grown ? SUPPLY_GREW : SUPPLY_SUFFICED;
}
