/* cp.async, bulk copies, st.async and the groups that complete them. */
#include "extract/instructions/delivery.h"
#include "extract/instructions/handlers.h"
#include "extract/machine/faults.h"
#include "extract/machine/footprints.h"
#include "extract/machine/gather.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/quick.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/spread.h"
#include "extract/machine/unknown.h"

/* With .cp_mask, the last operand says which bytes of each 16 are written. */
static bool find_written_shape(Step *step, unsigned lane, uint64_t size, uint32_t *shape) {
    enum { CHUNK = 16 };
    uint64_t mask = low_bits(CHUNK);
    if (form_says(step->form, "cp_mask") &&
        !concrete_operand(step, step->insn->operand_count - 1, lane, "a byte mask", &mask))
        return false;
    mask &= low_bits(CHUNK);
    const uint64_t key[] = {'b', size, mask};
    if (mask == low_bits(CHUNK)) {
        *shape = solid_shape(step->machine, size);
    } else if (!find_cached_shape(step->machine, key, sizeof key, shape)) {
        Runs runs = {0};
        for (uint64_t byte = 0; byte < size; byte++)
            if (mask >> byte % CHUNK & 1) VEC_PUSH(step->machine->arena, runs, (Run){(int64_t)byte, 1, ALL_LANES});
        *shape = cache_shape(step->machine, key, sizeof key, &runs);
    }
    return true;
}

/* Such a source stays unknown, in one scenario, unless the values that it brings matter. */
static bool reads_where_data_says(const Step *step, unsigned lane, uint64_t size) {
    bool is_load = step->form->spaces[1] == STATE_GLOBAL && size <= SHARED_SPAN;
    return is_load && !step->insn->needs_data && address_of(step, 1, lane).term;
}

/* A copy into shared memory completes on an mbarrier, and one to global memory with its group [PTX ISA,
 * cp.async.bulk]. */
static void copy_bulk(Step *step, Lanes lanes) {
    Machine *machine = step->machine;
    const Form *form = step->form;
    unsigned lane = first_lane(lanes);
    uint64_t size;
    uint64_t ranks = 0;
    Place to, from = {0};
    if (!concrete_operand(step, 2, lane, "a copy's size", &size) || !size) return;
    if (size % 16)
        return fault(step, KIND_OUT_OF_BOUNDS, "a bulk copy's size is %lu, which is not a multiple of 16", size);
    if (!operand_place(step, 0, lane, form->spaces[0], size, 16, &to)) return;
    Spread sources;
    bool is_gathered = reads_where_data_says(step, lane, size);
    if (is_gathered)
        spread_aligned(step, lanes, 1, STATE_GLOBAL, (unsigned)size, 16, &sources);
    else if (operand_place(step, 1, lane, form->spaces[1], size, 16, &from))
        require_own_cta(step, &from);
    else
        return;
    if (has_ended(step)) return;
    uint32_t shape = solid_shape(machine, size);
    uint32_t written;
    if (!find_written_shape(step, lane, size, &written)) return;
    bool moves_values = step->insn->needs_data && form->opcode == I_BULK_COPY && written == shape;
    bool is_store = form_says(form, "bulk_group");
    Delivery delivery = {.targets = {to}, .count = 1};
    if (!is_store && !(multicast_ranks(step, 3, lane, &ranks) && plan_delivery(step, lanes, to, 3, ranks, &delivery)))
        return;
    Op read = {
        .lanes = lanes, .unit = is_store ? UNIT_BULK_SOURCE : UNIT_COPY, .mode = MODE_READ, .access.shape = shape};
    if (is_gathered)
        record_spread(step, read, &sources, true);
    else
        record_access(step, read, &from, true);
    for (unsigned index = 0; index < delivery.count; index++) {
        if (moves_values) memory_copy(machine, delivery.targets[index].key, from.key, size);
        if (is_store)
            record_access(step, copy_write(step, lanes, UNIT_BULK_TARGET, written), &to, moves_values);
        else
            deliver(step, &delivery, index, copy_write(step, lanes, UNIT_COPY, shape), size, moves_values);
    }
}

void run_bulk_copy(Step *step) {
    for (Lanes left = step->lanes, alike; left && !has_ended(step); left &= ~alike) {
        alike = lanes_alike(step, left);
        copy_bulk(step, alike);
    }
}

void run_store_async(Step *step) {
    const Operand *values = operand(step->insn, 1);
    unsigned piece = MIN(step->form->types[0].bits, 64) / 8;
    unsigned size = piece * values->count;
    bool moves_values = step->insn->needs_data && step->form->opcode == I_ST_ASYNC;
    /* The global forms have no mbarrier, and the ISA does not say when they are complete. */
    if (!size || !operand(step->insn, 2)->is_address) return run_unknown(step);
    EACH_LANE (lane, step->lanes) {
        Place to;
        Delivery delivery = {0};
        if (!operand_place(step, 0, lane, step->form->spaces[0], size, size, &to) ||
            !plan_delivery(step, LANE_BIT(lane), to, 2, 0, &delivery))
            continue;
        for (unsigned index = 0; moves_values && index < values->count; index++)
            memory_store(step->machine, to.key + (uint64_t)index * piece, piece,
                         truncated(step->terms, read_arg(step, &values->items[index], lane), 8 * piece));
        deliver(step, &delivery, 0, copy_write(step, LANE_BIT(lane), UNIT_ST_ASYNC, solid_shape(step->machine, size)),
                size, moves_values);
    }
}

/* How many of its bytes a lane reads: the fourth operand is that number, or a predicate that says none. */
static Value source_size(const Step *step, unsigned lane, uint64_t size) {
    const Arg *arg = item(step->insn, 3, 0);
    unsigned count = step->insn->operand_count;
    if (count < 4 || (count == 4 && form_says(step->form, "L2::cache_hint"))) return known(size);
    Value value = read_arg(step, arg, lane);
    bool is_predicate = arg->kind == ARG_REGISTER && step->machine->program->register_bits.at[arg->reg] == 1;
    return is_predicate ? choose(step->terms, value, known(0), known(size)) : value;
}

/* A lane that reads nothing may have any address. So where data decides that, it guards the read. */
static void read_sources(Step *step, Lanes whole, Lanes partial, unsigned size, Spread *from) {
    RunningWarp *warp = step->warp;
    uint32_t outer_pc = warp->guard_pc;
    Value outer[WARP_SIZE];
    Lanes masked = 0;
    /* An outline may take a read for more than it is. */
    EACH_LANE (lane, step->insn->operand_count > 3 && !step->machine->hooks->give_up ? whole : 0) {
        Value bytes = source_size(step, lane, size);
        if (!bytes.term || taints(step->terms, bytes) & (TAINT_PEEK | TAINT_OMITTED | TAINT_UNMODELLED)) continue;
        masked |= LANE_BIT(lane);
        outer[lane] = lane_value(&warp->guard, lane);
        Value reads = apply(step->terms, T_ULT, known(0), bytes);
        set_register(warp, &warp->guard, LANE_BIT(lane), apply(step->terms, T_AND, outer[lane], reads));
    }
    if (masked && outer_pc == NO_PC) warp->guard_pc = step->pc;
    spread_places(step, whole, 1, STATE_GLOBAL, size, from);
    EACH_LANE (lane, partial) {
        from->spans[lane] = source_size(step, lane, size).bits;
        if (operand_place(step, 1, lane, STATE_GLOBAL, from->spans[lane], size, &from->places[lane]))
            from->valid |= LANE_BIT(lane);
    }
    record_spread(step, (Op){.unit = UNIT_CP_ASYNC, .mode = MODE_READ, .flags = has(step->form, W_cg) ? IS_PAST_L1 : 0},
                  from, true);
    EACH_LANE (lane, masked) set_register(warp, &warp->guard, LANE_BIT(lane), outer[lane]);
    warp->guard_pc = outer_pc;
}

/* The whole size is written even where less is read: the rest is zeros [PTX ISA, cp.async]. */
void run_cp_async(Step *step) {
    uint64_t size = item(step->insn, 2, 0)->value;
    if (size != 4 && size != 8 && size != 16) return run_unknown(step);
    Spread to, from;
    Lanes whole = 0;
    Lanes partial = 0;
    uint64_t sizes[WARP_SIZE];
    bool is_whole = step->insn->operand_count == 3;
    if (step->insn->operand_count == 4 && read_known(step, item(step->insn, 3, 0), sizes)) {
        uint64_t differences = 0;
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) differences |= sizes[lane] ^ size;
        is_whole = !differences;
    }
    if (is_whole) whole = step->lanes;
    EACH_LANE (lane, step->lanes & ~whole) {
        Value bytes = source_size(step, lane, size);
        if (!bytes.term && bytes.bits > size) {
            Step own = *step;
            own.lanes = LANE_BIT(lane);
            fault(&own, KIND_OUT_OF_BOUNDS, "a copy of %lu bytes is told to read %lu", size, bytes.bits);
        }
        if (bytes.term || bytes.bits >= size)
            whole |= LANE_BIT(lane);
        else if (bytes.bits)
            partial |= LANE_BIT(lane);
    }
    spread_places(step, step->insn->skips_target ? 0 : step->lanes, 0, STATE_SHARED, (unsigned)size, &to);
    read_sources(step, whole, partial, (unsigned)size, &from);
    bool moves_values = step->insn->needs_data && !to.unsure && !from.unsure && !is_guarded(step);
    record_spread(step, (Op){.unit = UNIT_CP_ASYNC, .mode = MODE_WRITE}, &to, moves_values);
    EACH_LANE (lane, moves_values ? to.valid : 0) {
        for (uint64_t offset = 0; offset < size; offset += 4)
            memory_store(step->machine, to.places[lane].key + offset, 4, known(0));
        if (source_size(step, lane, size).term)
            memory_clobber(step->machine, to.places[lane].key, size);
        else if (from.valid >> lane & 1)
            memory_copy(step->machine, to.places[lane].key, from.places[lane].key, from.spans[lane]);
    }
}

/* A commit groups all that is uncommitted, and a wait leaves only the newest groups pending [PTX ISA, Completion
 * Mechanisms]. With .read, only the sources are free again [PTX ISA,
 * cp.async.bulk.wait_group]. A wait_all does both. */
void run_group(Step *step) {
    const Form *form = step->form;
    RunningWarp *warp = step->warp;
    Unit unit = UNIT_CP_ASYNC;
    if (form->opcode == I_BULK_GROUP) unit = UNIT_BULK_TARGET;
    if (form->opcode == I_WGMMA_GROUP) unit = UNIT_WGMMA;
    if (unit == UNIT_WGMMA && !gather_warp(step)) return;
    bool waits = !form_says(form, "commit_group");
    bool commits = !form_says(form, "wait_group");
    uint32_t pending = (uint32_t)MIN(item(step->insn, 0, 0)->value, INT32_MAX);
    if (commits) emit(step, (Op){.kind = OP_GROUP_COMMIT, .unit = unit});
    if (waits)
        emit(step, (Op){.kind = OP_GROUP_WAIT,
                        .unit = form_says(form, "read") ? UNIT_BULK_SOURCE : unit,
                        .group.pending = (int32_t)pending});
    if (unit != UNIT_WGMMA) return;
    warp->wgmma_committed += commits;
    if (waits && warp->wgmma_committed > pending)
        warp->wgmma_done = MAX(warp->wgmma_done, warp->wgmma_committed - pending);
    warp->wgmma_fenced &= !waits;
}
