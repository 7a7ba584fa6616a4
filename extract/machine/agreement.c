/* Writes whose order does not matter: stores of one value, and atomics that commute. */
#include "extract/machine/agreement.h"

#include "extract/machine/places.h"
#include "extract/machine/registers.h"
#include "extract/machine/symbolic.h"

#include <xxhash.h>

/* Numbers hashes from 1, in the order in which they are first seen. */
static uint32_t likeness_for(Machine *machine, uint64_t hash) {
    uint32_t *likeness = map_slot(machine->arena, &machine->likenesses, KEY(hash));
    if (!*likeness) *likeness = (uint32_t)machine->likenesses.count;
    return *likeness;
}

uint32_t operation_likeness(const Step *step) {
    static const Word operations[] = {W_and, W_or, W_xor, W_add, W_inc, W_dec, W_min, W_max, W_cas, W_exch};
    const Form *form = step->form;
    uint64_t operation = 0;
    while (operation < LENGTH(operations) && !has(form, operations[operation])) operation++;
    /* The sign matters only to comparisons. Tensor reductions have their type in the map. */
    TypeClass class = form->types[0].class;
    if (class == TYPE_SIGNED && !has(form, W_min) && !has(form, W_max)) class = TYPE_UNSIGNED;
    /* A float's maximum is a signed maximum of its bits if it is positive, and an unsigned minimum if not. Likewise
     * its minimum. So those two commute where they are used together. */
    if (class == TYPE_UNSIGNED && (has(form, W_min) || has(form, W_max))) {
        operation ^= 1;
        class = TYPE_SIGNED;
    }
    bool is_async = form->opcode != I_ATOM && form->opcode != I_RED && form->opcode != I_RED_ASYNC;
    /* Updates of different sizes are not atomic with respect to each other [PTX ISA, Morally strong operations]. But
     * each half of a packed pair is updated on its own. */
    unsigned bits = class == TYPE_OTHER ? 0 : form->types[0].bits;
    bool is_bfloat = form_says(form, "bf16") || form_says(form, "bf16x2");
    uint64_t type = (uint64_t)bits << 16 | (uint64_t)is_bfloat << 8 | class;
    return likeness_for(step->machine, XXH3_64bits(KEY('a', operation, is_async ? 0 : type)));
}

uint32_t issuers_likeness(const Step *step, Lanes lanes) {
    return likeness_for(step->machine, XXH3_64bits(KEY('i', lanes)));
}

/* In this cluster, and alike in all that it stands for. */
static bool is_computed(const Step *step, const Operand *values) {
    bool may_differ = step->machine->extractor->chosen && is_idle_global_store(step->insn);
    for (const Arg *arg = values->items; arg < values->items + values->count; arg++)
        if (arg->kind == ARG_REGISTER && (may_differ || !step->machine->program->needed[arg->reg])) return false;
    return true;
}

static uint64_t hash_of_lane(const Step *step, const Operand *values, unsigned lane) {
    uint64_t hash = step->form->types[0].bits;
    for (const Arg *arg = values->items; arg < values->items + values->count; arg++) {
        Value value = read_arg(step, arg, lane);
        hash = XXH3_64bits_withSeed(KEY(value.bits, value.term), hash);
    }
    return hash;
}

uint32_t value_likeness(const Step *step, const Spread *spread, const Operand *values) {
    if (!spread->valid || !is_computed(step, values)) return 0;
    uint64_t hash = hash_of_lane(step, values, first_lane(spread->valid));
    EACH_LANE (lane, spread->valid)
        if (hash_of_lane(step, values, lane) != hash) return 0;
    return likeness_for(step->machine, hash);
}

void compare_values(Step *step, const Spread *spread, const Operand *values, Op *access) {
    bool overlaps = false;
    bool differs = false;
    uint64_t next_key = 0;
    Lanes placed = spread->valid & ~spread->unsure;
    EACH_LANE (lane, placed) {
        if (spread->places[lane].space == SPACE_ANY) continue;
        uint64_t key = spread->places[lane].key;
        bool is_highest = key >= next_key;
        next_key = MAX(next_key, key + 1);
        EACH_LANE (other, is_highest ? 0 : placed & (LANE_BIT(lane) - 1)) {
            if (spread->places[other].key != key) continue;
            Value both =
                apply(step->terms, T_AND, lane_value(&step->warp->guard, lane), lane_value(&step->warp->guard, other));
            if (same_value(both, known(0))) continue;
            overlaps = true;
            differs |= hash_of_lane(step, values, lane) != hash_of_lane(step, values, other);
            break;
        }
    }
    overlaps &= !step->machine->extractor->in_lock_step;
    /* An outline tells such a cluster from others by the shape, and leaves the values to its full run. */
    if (overlaps && !step->insn->needs_data && !step->machine->hooks->give_up) {
        program_demand_to_compare(step->machine->program, step->pc);
        repeat_run(step->machine);
    }
    access->access.likeness = value_likeness(step, spread, values);
    /* Lanes at unknown addresses may meet any other. */
    if (overlaps && !differs && (!spread->unsure || access->access.likeness)) access->flags |= IS_DUPLICATE;
}

void keep_written(Step *step, const Spread *spread, const Op *op) {
    Machine *machine = step->machine;
    const Operand *values = operand(step->insn, 1 + step->form->has_result);
    if (!step->insn->is_compared || !is_computed(step, values)) return;
    Written written = {.form = step->form, .size = spread->size, .count = values->count};
    Value *items = NEW_ARRAY(machine->arena, Value, (size_t)WARP_SIZE * values->count);
    EACH_LANE (lane, op->lanes) {
        written.address[lane] = lane_address(spread, lane);
        written.guard[lane] = lane_value(&step->warp->guard, lane);
        for (uint32_t index = 0; index < values->count; index++)
            items[lane * values->count + index] = read_arg(step, &values->items[index], lane);
    }
    written.items = items;
    SymbolicLog *log = machine->extraction->symbolic;
    VEC_PUSH(machine->arena, log->written, written);
    *map_slot(machine->arena, &log->written_by_time, KEY(machine->recording.time)) = (uint32_t)log->written.count;
}
