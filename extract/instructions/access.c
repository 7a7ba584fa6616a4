/* Loads, stores and atomics, where each lane has its own address. */
#include "extract/instructions/handlers.h"
#include "extract/machine/agreement.h"
#include "extract/machine/alu.h"
#include "extract/machine/coherence.h"
#include "extract/machine/dispensers.h"
#include "extract/machine/draws.h"
#include "extract/machine/faults.h"
#include "extract/machine/flags.h"
#include "extract/machine/footprints.h"
#include "extract/machine/gather.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/pointers.h"
#include "extract/machine/registers.h"
#include "extract/machine/spread.h"
#include "extract/machine/status_values.h"
#include "extract/machine/statuses.h"
#include "extract/machine/tables.h"
#include "extract/machine/tallies.h"
#include "extract/machine/unknown.h"
#include "extract/program/purpose.h"

#include <xxhash.h>

/* The range of which the lane reads a part of one element, the same part wherever it reads; or NULL. */
static const Bounds *range_read(const Area *area, const Spread *spread, unsigned lane, unsigned offset, unsigned size) {
    if (!area_is_free(area) || !area->contents.bounds.count) return NULL;
    const Bounds *range = area->contents.bounds.at;
    uint64_t within = (spread->places[lane].address + offset - area->address) % range->size;
    return spread->strides[lane] % range->size == 0 && within + size <= range->size ? range : NULL;
}

/* Some value, but the same for all plain loads of one address between two writes to its object. */
static Value load_from_many(Step *step, const Spread *spread, unsigned lane, unsigned offset, unsigned size) {
    const Place *place = &spread->places[lane];
    if (step->form->scope || is_local_key(place->key)) return opaque_value(step, size, TAINT_OPAQUE | TAINT_ARBITRARY);
    uint32_t writes = memory_writes(step->machine, object_key(place));
    uint64_t version = XXH3_64bits(KEY(object_key(place), writes));
    /* Any function will do for an input of which nothing is known. */
    const Area *area = place->space == SPACE_SHARED ? NULL : area_at(step->machine->extractor, place->address);
    bool is_free = area && !writes && !area->contents.extents.count && !area->contents.bounds.count;
    const Bounds *range = area && !writes ? range_read(area, spread, lane, offset, size) : NULL;
    bool is_computed = area && memory_note_unknown(step->machine, interval_at(place->address, spread->spans[lane]));
    unsigned taint = (is_free || range) && !is_computed ? 0 : TAINT_ARBITRARY;
    Terms *t = step->terms;
    Value contents = term_leaf(t, T_OPAQUE, CONTENTS_KEY | version >> 4, 8, TAINT_OPAQUE);
    Value address = apply_to(t, T_ADD, spread->addresses[lane], offset);
    if (!range) return term_call(t, CONTENTS_KEY, size, taint, contents, address);
    unsigned within = (unsigned)((place->address + offset - area->address) % range->size);
    Value unknown = term_call(t, CONTENTS_KEY, range->size, taint, contents, apply_to(t, T_SUB, address, within));
    return bit_field(t, element_of_range(t, range, unknown), 8 * within, 8 * size);
}

/* An unknown address gives a choice among the values at all the places that it may name. */
static Value load_value(Step *step, const Spread *spread, unsigned lane, unsigned offset, unsigned size) {
    const Place *place = &spread->places[lane];
    if (!(spread->valid >> lane & 1)) return opaque_value(step, size, TAINT_OPAQUE);
    if (!(spread->unsure >> lane & 1)) return memory_load(step->machine, place->key + offset, size);
    if (lane_candidates(spread, lane) > MOST_CANDIDATES) return load_from_many(step, spread, lane, offset, size);
    Value value = known(0);
    for (uint64_t at = 0; at + spread->size <= spread->spans[lane]; at += spread->strides[lane])
        value = choose(step->terms,
                       at ? apply_to(step->terms, T_EQ, spread->addresses[lane], place->address + at) : known(1),
                       memory_load(step->machine, place->key + at + offset, size), value);
    return value;
}

static void store_value(Step *step, const Spread *spread, unsigned lane, unsigned offset, unsigned size, Value value) {
    Machine *machine = step->machine;
    uint64_t key = spread->places[lane].key + offset;
    Value guard = lane_value(&step->warp->guard, lane);
    value = truncated(step->terms, value, 8 * size);
    if (guard.term) value = choose(step->terms, guard, value, memory_load(machine, key, size));
    bool at_flag = is_flag(machine, key, size);
    bool is_same = at_flag && same_value(memory_load(machine, key, size), value);
    if (!memory_store(machine, key, size, value) || is_same) return;
    step->warp->acted |= LANE_BIT(lane);
    if (at_flag) note_change(machine, key, size);
}

static Op access_of(const Step *step, Mode mode) {
    const Form *form = step->form;
    Op op = {.mode = mode, .scope = form->scope};
    /* These are hints, and synchronize nothing [PTX ISA, Cache Operators]. */
    if (has(form, W_cg) || has(form, W_cv)) op.flags |= IS_PAST_L1;
    /* A volatile access is relaxed, with the widest scope [PTX ISA, volatile Operation]. */
    if (has(form, W_volatile)) op.flags |= IS_VOLATILE;
    if (has(form, W_volatile) && step->warp->scattered.is_split) op.flags |= IS_SCATTERED;
    if (has(form, W_nc) || form_says(form, "ldu")) op.flags |= IS_NONCOHERENT;
    if (step->insn->feeds_wgmma) op.flags |= IS_WGMMA_OPERAND;
    if (step->insn->is_compared) op.flags |= IS_COMPARED;
    return op;
}

/* The bytes of one lane's access. `piece` gets those of each item of a vector. */
static unsigned access_size(const Step *step, const Operand *values, unsigned *piece) {
    *piece = MAX(MIN(step->form->types[0].bits, 64) / 8, 1);
    return *piece * MAX(values->count, 1);
}

/* What one lane's load gives it. */
static Value loaded(Step *step, const Spread *spread, const Op *access, FlagAccess flagged, unsigned lane,
                    unsigned offset, unsigned size) {
    if (step->insn->is_arbitrary) return opaque_value(step, size, TAINT_OPAQUE | TAINT_ARBITRARY);
    Value value = load_value(step, spread, lane, offset, size);
    if (flagged.draws && spread->valid >> lane & 1) return draw_hint(step, spread, lane, value);
    bool is_certain = (spread->valid & ~spread->unsure) >> lane & 1 && !lane_value(&step->warp->guard, lane).term;
    bool must_be_ordered = !(access->flags & IS_POLL) && (!access->scope || access->flags & IS_DATA);
    if (is_certain && must_be_ordered && !offset) note_counter_read(step->machine, &spread->places[lane], size, value);
    return value;
}

/* For the outline, which need not tell clusters apart by the unknowns that they read. */
static void note_source(const Step *step, const Spread *spread) {
    const Form *form = step->form;
    if (!step->insn->needs_data || !spread->valid || form->spaces[0] != STATE_GLOBAL || form->scope) return;
    const Area *area = area_at(step->machine->extractor, spread->places[first_lane(spread->valid)].address);
    Insn *insn = &step->machine->program->insns.at[step->pc];
    *(area && area_is_free(area) && !spread->unsure ? &insn->has_read_free : &insn->has_read_other) = true;
}

void run_load(Step *step) {
    if (reads_table_again(step) || run_for_each_object(step, 1, run_load)) return;
    const Operand *results = operand(step->insn, 0);
    unsigned piece;
    unsigned size = access_size(step, results, &piece);
    StateSpace state = step->form->spaces[0];
    /* Parameters and constants are the same for all lanes, so one stands for the rest. */
    bool is_common = is_uniform(step, item(step->insn, 1, 0)) &&
                     address_of(step, 1, 0).bits - PARAM_WINDOW < 2 * WINDOW_SIZE && state != STATE_SHARED &&
                     state != STATE_CLUSTER;
    Spread spread;
    spread_places(step, is_common ? LANE_BIT(first_lane(step->lanes)) : step->lanes, 1, state, size, &spread);
    note_source(step, &spread);
    Op access = access_of(step, MODE_READ);
    FlagAccess flagged = admit(step, &spread, &access);
    /* The rounds of a spin that fail read before anything is acquired. */
    bool reads_first = flagged.flags & IS_SPINNING && access.flags & IS_POLL;
    if (reads_first) record_spread(step, access, &spread, true);
    emit_flags(step, &spread, &access, flagged);
    if (!reads_first) record_spread(step, access, &spread, true);
    if (flagged.reads_statuses) return read_statuses(step, &spread, piece);
    rewind_flags(step, &spread, &access, flagged);
    for (unsigned index = 0; step->insn->needs_data && index < results->count && !has_ended(step); index++) {
        const Arg *result = &results->items[index];
        if (result->kind != ARG_REGISTER || !step->machine->program->needed[result->reg]) continue;
        Type type = {step->form->types[0].class, (uint8_t)(8 * piece)};
        EACH_LANE (lane, is_common ? LANE_BIT(first_lane(step->lanes)) : step->lanes & ~step->blocked)
            write_arg(step, result, is_common ? step->lanes : LANE_BIT(lane),
                      as_type(step->terms, loaded(step, &spread, &access, flagged, lane, index * piece, piece), type));
    }
    restore_flags(step, &spread, &access, flagged);
    settle_results(step);
}

void run_store(Step *step) {
    for (unsigned index = 0; index < 2; index++) settle_look_backs(step, operand(step->insn, index));
    if (run_for_each_object(step, 0, run_store)) return;
    const Operand *values = operand(step->insn, 1);
    unsigned piece;
    unsigned size = access_size(step, values, &piece);
    bool has_values = step->insn->needs_data;
    Spread spread;
    spread_places(step, step->lanes, 0, step->form->spaces[0], size, &spread);
    Op access = access_of(step, MODE_WRITE);
    FlagAccess flagged = admit(step, &spread, &access);
    compare_values(step, &spread, values, &access);
    note_statuses(step, &spread, piece);
    has_values &= !spread.unsure;
    record_spread(step, access, &spread, has_values);
    emit_flags(step, &spread, &access, flagged);
    if (!has_values) step->warp->acted |= spread.valid;
    rewind_flags(step, &spread, &access, flagged);
    EACH_LANE (lane, has_values ? spread.valid : 0)
        for (unsigned index = 0; index < values->count; index++)
            store_value(step, &spread, lane, index * piece, piece, read_arg(step, &values->items[index], lane));
    restore_flags(step, &spread, &access, flagged);
}

/* Adding 0 is how CUDA C spells an atomic load. */
static bool only_reads(const Step *step) {
    const Form *form = step->form;
    const Arg *given = item(step->insn, 2, 0);
    bool keeps_value = has(form, W_add) || has(form, W_or) || has(form, W_xor);
    return form->has_result && keeps_value && given->kind == ARG_IMMEDIATE && !given->value &&
           !(form->order & ORDER_RELEASE);
}

/* What an atomic or a reduction leaves in place of `old`. */
static Value updated(const Step *step, unsigned lane, unsigned size, Value old) {
    Terms *t = step->terms;
    unsigned address_operand = step->form->has_result;
    Value given = read_operand(step, address_operand + 1, lane);
    if (!has(step->form, W_cas)) return combine(step, step->form->types[0], old, given);
    Value replacement = read_operand(step, address_operand + 2, lane);
    return choose(t, apply(t, T_EQ, old, truncated(t, given, 8 * size)), replacement, old);
}

static Value result_of(Step *step, const Place *place, Value old) {
    const Hooks *hooks = step->machine->hooks;
    return hooks->give_result && place->space == SPACE_GLOBAL ? hooks->give_result(step, place->address, old) : old;
}

static bool is_contested(const Step *step, const Spread *spread) {
    const Kin *kin = step->machine->extractor->kin;
    EACH_LANE (lane, kin ? spread->valid : 0)
        if (intervals_touch(&kin->contested, interval_at(spread->places[lane].key, spread->spans[lane]))) return true;
    return false;
}

/* What the atomic finds depends on other grids, so nothing may steer by it. */
static void update_contested(Step *step, const Spread *spread, Op access) {
    access.access.likeness = operation_likeness(step);
    record_spread(step, access, spread, false);
    step->warp->acted |= spread->valid;
    Value blame = term_leaf(step->terms, T_OPAQUE, step->pc, 8, TAINT_UNMODELLED);
    const Operand *results = operand(step->insn, 0);
    for (uint32_t index = 0; step->form->has_result && index < results->count; index++)
        EACH_LANE (lane, step->lanes)
            write_arg(step, &results->items[index], LANE_BIT(lane),
                      apply(step->terms, T_XOR, opaque_value(step, 8, TAINT_OPAQUE | TAINT_ARBITRARY), blame));
    settle_results(step);
}

/* The lanes of one instruction update memory in lane order. */
void run_atomic(Step *step) {
    const Insn *insn = step->insn;
    if (only_reads(step)) return run_load(step);
    unsigned at = step->form->has_result;
    if (run_for_each_object(step, at, run_atomic)) return;
    unsigned piece;
    unsigned size = access_size(step, operand(insn, at + 1), &piece);
    bool has_values = insn->needs_data;
    Spread spread;
    spread_places(step, step->lanes, at, step->form->spaces[0], size, &spread);
    Op access = access_of(step, MODE_UPDATE);
    if (is_contested(step, &spread)) return update_contested(step, &spread, access);
    FlagAccess flagged = admit(step, &spread, &access);
    /* An exchange whose result nobody looks at is a store. */
    bool only_stores = has(step->form, W_exch) && !(purpose_of(step->machine->program, step->pc) & PURPOSE_USED);
    access.access.likeness =
        only_stores ? value_likeness(step, &spread, operand(insn, at + 1)) : operation_likeness(step);
    Value drawn[WARP_SIZE] = {0};
    bool hints = flagged.draws && gives_hint(step->form);
    EACH_LANE (lane, hints ? spread.valid : 0) drawn[lane] = opaque_value(step, size, TAINT_OPAQUE | TAINT_ARBITRARY);
    bool depends_on_order =
        note_atomic(step, &spread, spread.valid & ~flagged.lanes, flagged.draws && !hints ? drawn : NULL);
    has_values &= !spread.unsure && size == piece && !depends_on_order;
    bool is_tallied = !depends_on_order && !flagged.draws && keep_tallies(step, &spread);
    record_spread(step, access, &spread, has_values || is_tallied);
    emit_flags(step, &spread, &access, flagged);
    if (!has_values) step->warp->acted |= spread.valid;
    if (!has_values && at && insn->needs_data && !flagged.draws) write_opaque_results(step);
    rewind_flags(step, &spread, &access, flagged);
    EACH_LANE (lane, has_values ? spread.valid : 0) {
        Value old = load_value(step, &spread, lane, 0, size);
        store_value(step, &spread, lane, 0, size, updated(step, lane, size, old));
        if (at) write_arg(step, item(insn, 0, 0), LANE_BIT(lane), result_of(step, &spread.places[lane], old));
        if (hints) drawn[lane] = old;
    }
    EACH_LANE (lane, hints ? spread.valid : 0) drawn[lane] = draw_hint(step, &spread, lane, drawn[lane]);
    EACH_LANE (lane, flagged.draws ? step->lanes : 0) write_arg(step, item(insn, 0, 0), LANE_BIT(lane), drawn[lane]);
    restore_flags(step, &spread, &access, flagged);
    settle_results(step);
}

void run_store_zeros(Step *step) {
    EACH_LANE (lane, step->lanes) {
        uint64_t size;
        Place place;
        if (!concrete_operand(step, 1, lane, "a size", &size)) continue;
        if (size % 8)
            return fault(step, KIND_OUT_OF_BOUNDS, "a bulk store's size is %lu, which is not a multiple of 8", size);
        if (operand_place(step, 0, lane, step->form->spaces[0], size, 8, &place))
            record_access(
                step,
                (Op){.lanes = LANE_BIT(lane), .mode = MODE_WRITE, .access.shape = solid_shape(step->machine, size)},
                &place, false);
    }
}

/* The first lanes each name a row of 16 bytes, which the warp moves together. */
void run_matrix_access(Step *step) {
    if (!gather_whole_warp(step)) return;
    bool loads = step->form->has_result;
    unsigned rows = step->form->repeat * (form_says(step->form, "m16n16") ? 16 : 8);
    Spread spread;
    spread_places(step, step->lanes & (Lanes)low_bits(rows), loads, step->form->spaces[0], 16, &spread);
    OpFlags flags = IS_COLLECTIVE | (step->insn->feeds_wgmma ? IS_WGMMA_OPERAND : 0);
    record_spread(step, (Op){.mode = loads ? MODE_READ : MODE_WRITE, .flags = flags}, &spread, false);
    if (loads && step->insn->needs_data) write_opaque_results(step);
}

static uint32_t shape_of_lines(Machine *machine, unsigned lines, uint64_t pitch, uint32_t width) {
    const uint64_t key[] = {'f', lines, pitch, width};
    uint32_t shape = 0;
    if (find_cached_shape(machine, key, sizeof key, &shape)) return shape;
    Runs runs = {0};
    for (unsigned line = 0; line < lines; line++)
        VEC_PUSH(machine->arena, runs, (Run){(int64_t)(line * pitch), width, ALL_LANES});
    return cache_shape(machine, key, sizeof key, &runs);
}

/* wmma.load and wmma.store: a whole matrix, with a stride between its rows or columns. */
void run_fragment_access(Step *step) {
    if (!gather_whole_warp(step)) return;
    const Form *form = step->form;
    unsigned lane = first_lane(step->lanes);
    unsigned bits = form->types[0].bits;
    unsigned lines = form->matrix.lines;
    unsigned length = form->matrix.length;
    uint64_t stride = length;
    Place place;
    if (!lines || lines > WARP_SIZE || !bits) return run_unknown(step);
    require_one_value(step, form->has_result, "a matrix's address");
    if (step->insn->operand_count > 2) require_one_value(step, 2, "a matrix's stride");
    if (step->insn->operand_count > 2 && !concrete_operand(step, 2, lane, "a matrix's stride", &stride)) return;
    /* [PTX ISA, Matrix Storage for WMMA] */
    if (stride * bits % 128) fault(step, KIND_OUT_OF_BOUNDS, "a matrix's stride is not a multiple of 16 bytes");
    if (stride < length && !form->has_result)
        fault(step, KIND_OUT_OF_BOUNDS, "a matrix is stored with a stride of %lu, so its lines of %u overlap", stride,
              length);
    uint64_t pitch = stride * bits / 8;
    uint32_t width = length * bits / 8;
    if (operand_place(step, form->has_result, lane, form->spaces[0], (lines - 1) * pitch + width, 16, &place))
        record_access(step,
                      (Op){.mode = form->has_result ? MODE_READ : MODE_WRITE,
                           .flags = IS_COLLECTIVE,
                           .access.shape = shape_of_lines(step->machine, lines, pitch, width)},
                      &place, false);
    if (form->has_result && step->insn->needs_data) write_opaque_results(step);
}
