/* tcgen05: tensor memory and the tensor core. Which allocation an access belongs to is left to the search. */
#include "extract/instructions/delivery.h"
#include "extract/instructions/handlers.h"
#include "extract/instructions/matrices.h"
#include "extract/machine/faults.h"
#include "extract/machine/footprints.h"
#include "extract/machine/gather.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/script.h"
#include "extract/machine/signals.h"
#include "extract/machine/unknown.h"

enum { COLUMN_UNIT = 32, QUARTER = 32, OPERAND_COLUMNS = 8 };

typedef struct {
    uint64_t quarters[4]; /* 32 lanes in each */
} LaneSet;

static const LaneSet every_lane = {{ALL_LANES, ALL_LANES, ALL_LANES, ALL_LANES}};

static bool is_pair(const Step *step) { return form_says(step->form, "cta_group::2"); }

/* The CTAs that an instruction acts on, as a mask of ranks; 0, with a fault, for a pair that is none. */
static Lanes group_ranks(Step *step) {
    unsigned rank = step->warp->cta->rank;
    if (!is_pair(step)) return LANE_BIT(rank);
    if ((rank | 1) < step->machine->skeleton->cluster_size) return 3U << (rank & ~1U);
    fault(step, KIND_TMEM_PAIR_MISMATCH, "cta_group::2 needs a peer CTA, and the cluster has none");
    return 0;
}

static void access_columns(Step *step, Op access, const RunningCta *cta, uint64_t column, uint64_t columns,
                           LaneSet lanes) {
    Machine *machine = step->machine;
    if (column + columns > TMEM_COLUMNS)
        return fault(step, KIND_OUT_OF_BOUNDS, "columns %lu to %lu lie outside tensor memory", column,
                     column + columns - 1);
    const uint64_t key[] = {'t', columns, lanes.quarters[0], lanes.quarters[1], lanes.quarters[2], lanes.quarters[3]};
    if (!find_cached_shape(machine, key, sizeof key, &access.access.shape)) {
        Runs runs = {0};
        for (uint64_t cell = 0; cell < columns * TMEM_LANES; cell++) {
            if (!(lanes.quarters[cell % TMEM_LANES / QUARTER] >> cell % QUARTER & 1)) continue;
            if (runs.count && VEC_LAST(runs).offset + VEC_LAST(runs).length == (int64_t)cell)
                VEC_LAST(runs).length++;
            else
                VEC_PUSH(machine->arena, runs, (Run){(int64_t)cell, 1, ALL_LANES});
        }
        access.access.shape = cache_shape(machine, key, sizeof key, &runs);
    }
    record_access(step, access, &(Place){.space = SPACE_TMEM, .cta = (RunningCta *)cta, .address = column * TMEM_LANES},
                  true);
}

static bool tmem_address(Step *step, unsigned index, unsigned lane, uint64_t *first_lane, uint64_t *column) {
    uint64_t address;
    if (!concrete(step, address_of(step, index, lane), "a tensor memory address", &address)) return false;
    *first_lane = address >> 16 & 0xffff;
    *column = address & 0xffff;
    return true;
}

/* For the instructions that a warp runs as one [PTX ISA, tcgen05.ld; tcgen05.dealloc]. */
static bool warp_address(Step *step, unsigned index, uint64_t *lane, uint64_t *column) {
    require_one_value(step, index, "a tensor memory address");
    return tmem_address(step, index, first_lane(step->lanes), lane, column);
}

static bool read_columns(Step *step, uint64_t *columns) {
    require_one_value(step, 1, "a column count");
    if (!concrete_operand(step, 1, first_lane(step->lanes), "a column count", columns)) return false;
    if (*columns >= COLUMN_UNIT && *columns <= TMEM_COLUMNS && !(*columns & (*columns - 1))) return true;
    fault(step, KIND_TMEM_UNALLOCATED, "%lu columns are not a power of two from 32 to 512", *columns);
    stop(step, "what follows a bad column count is undefined");
    return false;
}

void run_tmem_alloc(Step *step) {
    Machine *machine = step->machine;
    RunningCta *cta = step->warp->cta;
    uint64_t columns;
    Place slot;
    if (!gather_whole_warp(step) || !read_columns(step, &columns) || !group_ranks(step) ||
        !operand_place(step, 0, first_lane(step->lanes), step->form->spaces[0], 4, 4, &slot))
        return;
    uint32_t *taken = &machine->grid.sm_columns[cta->record->sm];
    uint32_t first = 0;
    uint32_t wanted = (uint32_t)low_bits(columns / COLUMN_UNIT);
    while (first < TMEM_COLUMNS && *taken & wanted << first / COLUMN_UNIT) first += columns;
    Op op = {.kind = OP_TMEM_ALLOC,
             .address = first % TMEM_COLUMNS,
             .tmem.columns = (int32_t)columns,
             .flags = is_pair(step) ? IS_PAIR : 0};
    /* It blocks until the columns are free [PTX ISA, tcgen05.alloc]. */
    if (first == TMEM_COLUMNS) return block_at_op(step, step->lanes, op);
    if (!take_turn(step, step->lanes)) return;
    if (cta->last_request && columns > cta->last_request)
        fault(step, KIND_TMEM_UNALLOCATED, "a CTA asks for %lu columns after it asked for only %u", columns,
              cta->last_request);
    cta->last_request = (uint32_t)columns;
    cta->columns |= wanted << first / COLUMN_UNIT;
    *taken |= cta->columns;
    emit(step, op);
    memory_store(machine, slot.key, 4, known(first));
    record_access(
        step, (Op){.mode = MODE_WRITE, .flags = IS_COLLECTIVE | IS_ONE_ACTION, .access.shape = solid_shape(machine, 4)},
        &slot, true);
}

void run_tmem_free(Step *step) {
    RunningCta *cta = step->warp->cta;
    uint64_t columns, lane, column;
    if (!gather_whole_warp(step) || !warp_address(step, 0, &lane, &column) || !read_columns(step, &columns) ||
        !group_ranks(step))
        return;
    if (lane || column + columns > TMEM_COLUMNS)
        return fault(step, KIND_TMEM_UNALLOCATED, "the address that is freed is none that an allocation returns");
    if (!take_turn(step, step->lanes)) return;
    uint32_t freed = cta->columns & (uint32_t)low_bits(columns / COLUMN_UNIT) << column / COLUMN_UNIT;
    cta->columns &= ~freed;
    step->machine->grid.sm_columns[cta->record->sm] &= ~freed;
    emit(step, (Op){.kind = OP_TMEM_FREE,
                    .address = column,
                    .tmem.columns = (int32_t)columns,
                    .flags = is_pair(step) ? IS_PAIR : 0});
}

void run_tmem_relinquish(Step *step) {
    if (gather_whole_warp(step)) emit(step, (Op){.kind = OP_RELINQUISH, .flags = is_pair(step) ? IS_PAIR : 0});
}

void run_tmem_access(Step *step) {
    static const struct {
        const char *name;
        unsigned lanes, columns;
    } shapes[] = {{"32x32b", 32, 1}, {"16x64b", 16, 2}, {"16x128b", 16, 4}, {"16x256b", 16, 8}, {"16x32bx2", 16, 1}};
    const Form *form = step->form;
    RunningWarp *warp = step->warp;
    bool loads = form->has_result;
    size_t row = 0;
    while (row + 1 < LENGTH(shapes) && !form_says(form, shapes[row].name)) row++;
    uint64_t lane;
    uint64_t column;
    uint64_t own = warp->index % 4;
    if (!gather_whole_warp(step) || !warp_address(step, loads, &lane, &column)) return;
    /* The hardware takes the quarter from the warp, so an address may leave it out [PTX ISA, Access restrictions]. */
    if ((lane >= QUARTER && lane / QUARTER != own) || lane % QUARTER + shapes[row].lanes > QUARTER)
        fault(step, KIND_OUT_OF_BOUNDS, "warp %u may touch only lanes %lu to %lu of tensor memory, not those from %lu",
              warp->index, own * QUARTER, own * QUARTER + QUARTER - 1, lane);
    LaneSet lanes = {0};
    lanes.quarters[own] = (Lanes)(low_bits(shapes[row].lanes) << lane % QUARTER);
    uint64_t columns = (uint64_t)shapes[row].columns * form->repeat *
                       (form_says(form, "pack::16b") || form_says(form, "unpack::16b") ? 2 : 1);
    Op access = {.unit = loads ? UNIT_TMEM_LOAD : UNIT_TMEM_STORE,
                 .mode = loads ? MODE_READ : MODE_WRITE,
                 .flags = IS_COLLECTIVE};
    access_columns(step, access, warp->cta, column, columns, lanes);
    if (row + 1 == LENGTH(shapes)) {
        access_columns(step, access, warp->cta, column + (uint32_t)item(step->insn, 1 + loads, 0)->value, columns,
                       lanes);
        warp->loads_issued += loads;
    }
    warp->unwaited[loads ? TMEM_LOADS : TMEM_STORES] = true;
    if (!loads) return;
    warp->loads_issued++;
    warp->load_depth = warp->guard_depth;
    VEC_EACH (reg, step->insn->defs) warp->holds[*reg] = (Hold){.pc = step->pc, .ticket = warp->loads_issued};
    if (step->insn->needs_data) write_opaque_results(step);
}

/* It finishes all the warp's earlier loads, or all its stores [PTX ISA, tcgen05.wait]. */
void run_tmem_wait(Step *step) {
    RunningWarp *warp = step->warp;
    bool stores = form_says(step->form, "wait::st");
    TmemWait kind = stores ? TMEM_STORES : TMEM_LOADS;
    if (!gather_warp(step)) return;
    /* A wait that may not run cannot vouch for what was issued regardless. Most kernels do not need it to. */
    if (is_guarded(step) && warp->unwaited_outside[kind]) {
        step->machine->program->insns.at[warp->guard_pc].hides_wait = true;
        return;
    }
    emit(step, (Op){.kind = OP_GROUP_WAIT, .unit = stores ? UNIT_TMEM_STORE : UNIT_TMEM_LOAD});
    warp->unwaited[kind] = false;
    if (!stores) warp->loads_done = warp->loads_issued;
}

/* These order tcgen05 work against a hand-over between threads [PTX ISA, Memory Consistency Model for 5th generation
 * of TensorCore operations]. */
void run_tmem_fence(Step *step) {
    emit(step, (Op){.kind = OP_FENCE,
                    .fence.kind = form_says(step->form, "fence::before_thread_sync") ? FENCE_TCGEN05_BEFORE
                                                                                     : FENCE_TCGEN05_AFTER});
}

/* One CTA's share of an mma [PTX ISA, Instruction descriptor; Data Path Layout Organization]. */
typedef struct {
    uint64_t descriptor;
    unsigned rows, n, columns, element_bytes;
    bool is_scaled, is_sparse;
    unsigned at_descriptor; /* the index of that operand; a sparse form has its metadata before it */
} Mma;

static bool decode_mma(Step *step, unsigned lane, Mma *mma) {
    const Form *form = step->form;
    uint64_t bits;
    bool is_sparse = form_says(form, "sp");
    if (!concrete_operand(step, 3 + is_sparse, lane, "an instruction descriptor", &bits)) return false;
    bool is_scaled = form_says(form, "block_scale");
    bool folds = (is_pair(step) && !is_sparse) || form_says(form, "ws");
    unsigned m = (unsigned)(bits >> 24 & 31) * 16;
    unsigned n = (unsigned)(bits >> 17 & 63) * 8;
    unsigned rows = m / (1 + is_pair(step));
    *mma = (Mma){.descriptor = bits,
                 .rows = rows,
                 .n = n,
                 .columns = n,
                 .element_bytes = 1,
                 .is_scaled = is_scaled,
                 .is_sparse = is_sparse,
                 .at_descriptor = 3 + is_sparse};
    /* With fewer rows than TMEM has lanes, these forms fold the columns into the spare lanes. */
    if (folds && rows) mma->columns = n * rows / TMEM_LANES;
    if (form_says(form, "kind::f16")) mma->element_bytes = 2;
    if (form_says(form, "kind::tf32")) mma->element_bytes = 4;
    if (is_scaled && bits >> 31 & 1)
        stop(step, "mmas with K = 96 are not modelled");
    else if ((bits >> 2 & 1) != is_sparse)
        stop(step, "the instruction descriptor 0x%lx and the instruction disagree on whether A is sparse", bits);
    else if (!n || (rows != 32 && rows != 64 && rows != 128))
        stop(step, "the instruction descriptor 0x%lx has no valid shape", bits);
    return !has_ended(step);
}

/* It lies in the accumulator's lanes. For the wide types it fills one column, which the descriptor's selector picks;
 * for the others, two [PTX ISA, Sparse Matrices; the layouts are CUTLASS's]. */
static void read_metadata(Step *step, unsigned lane, const Mma *mma, RunningCta *cta, Op read, LaneSet lanes) {
    uint64_t first, column;
    bool is_wide = mma->element_bytes > 1;
    if (tmem_address(step, 3, lane, &first, &column))
        access_columns(step, read, cta, column + (is_wide ? mma->descriptor & 3 : 0), is_wide ? 1 : 2, lanes);
}

static void multiply(Step *step, unsigned lane, const Mma *mma, RunningCta *cta) {
    const Insn *insn = step->insn;
    uint64_t first, column;
    if (!tmem_address(step, 0, lane, &first, &column)) return;
    LaneSet lanes = every_lane;
    for (unsigned quarter = 0; quarter < 4 && mma->rows == 64 && mma->columns == mma->n; quarter++)
        lanes.quarters[quarter] = low_bits(16) << (first & 16);
    LaneSet written = lanes;
    unsigned next = mma->at_descriptor + 1;
    bool has_disabled_lanes = operand(insn, next)->count > 1;
    for (unsigned quarter = 0; quarter < 4 && has_disabled_lanes; quarter++)
        written.quarters[quarter] &=
            ~read_arg(step, item(insn, next, quarter + (is_pair(step) ? cta->rank % 2 * 4 : 0)), lane).bits;
    Op read = {.lanes = LANE_BIT(lane), .unit = UNIT_TENSOR_CORE, .mode = MODE_READ};
    Op write = read;
    /* Only mmas of one accumulator, shape and kind are pipelined [PTX ISA, Memory Consistency Model for 5th generation
     * of TensorCore operations]. */
    uint32_t *pipe = map_slot(
        step->machine->arena, &step->machine->accumulators,
        KEY(first, column, mma->rows, mma->n, mma->is_sparse, g_str_hash(form_after(step->form, "kind::") ?: "")));
    if (!*pipe) *pipe = PIPE_FIRST_ACCUMULATOR + (uint32_t)step->machine->accumulators.count - 1;
    Value accumulates = read_operand(step, next + (mma->is_scaled ? 2 : has_disabled_lanes), lane);
    write.mode = same_value(accumulates, known(0)) ? MODE_WRITE : MODE_UPDATE;
    write.access.pipe = *pipe;
    access_columns(step, write, cta, column, mma->columns, written);
    for (unsigned index = 1; index <= 2; index++) {
        Matrix matrix = {.is_tcgen05 = true,
                         .is_mn_major = mma->descriptor >> (14 + index) & 1,
                         .rows = index == 1 ? mma->rows : mma->n / (1 + is_pair(step)),
                         .depth_bytes = depth_of_operand(index == 2, mma->is_sparse),
                         .element_bytes = mma->element_bytes};
        if (!operand(insn, index)->is_address &&
            concrete_operand(step, index, lane, "a matrix descriptor", &matrix.descriptor))
            read_matrix(step, read, cta, matrix);
    }
    read.access.pipe = PIPE_MMA_OPERAND;
    if (operand(insn, 1)->is_address && tmem_address(step, 1, lane, &first, &column))
        access_columns(step, read, cta, column, OPERAND_COLUMNS, lanes);
    if (mma->is_sparse) read_metadata(step, lane, mma, cta, read, lanes);
    for (unsigned index = next; mma->is_scaled && index <= next + 1; index++)
        if (tmem_address(step, index, lane, &first, &column))
            access_columns(step, read, cta, column,
                           ((index == next ? mma->rows : mma->columns) + QUARTER - 1) / QUARTER, every_lane);
}

void run_tensor_mma(Step *step) {
    EACH_LANE (lane, step->lanes) {
        Mma mma;
        if (!decode_mma(step, lane, &mma)) return;
        EACH_LANE (rank, group_ranks(step)) multiply(step, lane, &mma, &step->warp->cta->cluster[rank]);
    }
}

/* The ISA does not say which four lanes 4x256b writes, so it is taken to write all. */
void run_tmem_copy(Step *step) {
    static const struct {
        const char *name;
        unsigned rows, bytes;
    } shapes[] = {
        {"128x256b", 128, 32}, {"128x128b", 128, 16}, {"64x128b", 64, 16}, {"32x128b", 32, 16}, {"4x256b", 4, 32}};
    size_t row = 0;
    while (row < LENGTH(shapes) && !form_says(step->form, shapes[row].name)) row++;
    if (row == LENGTH(shapes)) return run_unknown(step);
    EACH_LANE (lane, step->lanes) {
        Matrix matrix = {
            .is_tcgen05 = true, .rows = shapes[row].rows, .depth_bytes = shapes[row].bytes, .element_bytes = 1};
        uint64_t first, column;
        if (!tmem_address(step, 0, lane, &first, &column) ||
            !concrete_operand(step, 1, lane, "a matrix descriptor", &matrix.descriptor))
            return;
        EACH_LANE (rank, group_ranks(step)) {
            RunningCta *cta = &step->warp->cta->cluster[rank];
            read_matrix(step, (Op){.lanes = LANE_BIT(lane), .unit = UNIT_TENSOR_CORE}, cta, matrix);
            access_columns(
                step,
                (Op){.lanes = LANE_BIT(lane), .unit = UNIT_TENSOR_CORE, .mode = MODE_WRITE, .access.pipe = PIPE_COPY},
                cta, column, shapes[row].bytes / 4, every_lane);
        }
    }
}

void run_tmem_shift(Step *step) {
    EACH_LANE (lane, step->lanes) {
        uint64_t first, column;
        if (!tmem_address(step, 0, lane, &first, &column)) return;
        LaneSet lanes = {0};
        lanes.quarters[first / QUARTER % 4] = ALL_LANES;
        EACH_LANE (rank, group_ranks(step))
            access_columns(
                step,
                (Op){.lanes = LANE_BIT(lane), .unit = UNIT_TENSOR_CORE, .mode = MODE_WRITE, .access.pipe = PIPE_SHIFT},
                &step->warp->cta->cluster[rank], column, OPERAND_COLUMNS, lanes);
    }
}

/* It arrives once all the thread's earlier mmas, copies and shifts are done [PTX ISA, tcgen05.commit]. */
void run_tmem_commit(Step *step) {
    for (Lanes left = step->lanes, alike; left && !has_ended(step); left &= ~alike) {
        alike = lanes_alike(step, left);
        uint64_t ranks;
        Delivery delivery;
        if (!multicast_ranks(step, 0, first_lane(alike), &ranks) ||
            !plan_delivery(step, alike, (Place){0}, 0, ranks, &delivery))
            continue;
        for (const Place *barrier = delivery.barriers; barrier < delivery.barriers + delivery.count; barrier++)
            send_signal(step, barrier->cta,
                        (Op){.lanes = alike,
                             .unit = UNIT_TENSOR_CORE,
                             .address = barrier->address,
                             .arrival.count = lane_count(alike)});
    }
}
