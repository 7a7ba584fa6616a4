/* Accesses in which each lane has an address of its own, known or not. The lanes that touch one object share an op,
 * whose shape has a run for each. */
#include "extract/machine/spread.h"

#include "extract/machine/agreement.h"
#include "extract/machine/bounds.h"
#include "extract/machine/faults.h"
#include "extract/machine/footprints.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/pointers.h"
#include "extract/machine/quick.h"
#include "extract/machine/symbolic.h"
#include "extract/machine/unknown.h"

#include <assert.h>

/* A lane that may name more places than this is taken to touch the bytes between them too. */
enum { MOST_ROWS = 1024 };

/* Whether the run has no use for this read at all. */
static bool is_left_out(const Step *step, const Place *place) {
    const Hooks *hooks = step->machine->hooks;
    Opcode opcode = step->form->opcode;
    if (!hooks->skips_read || step->insn->needs_data || step->insn->shows_input) return false;
    if (opcode != I_LD && opcode != I_CP_ASYNC) return false;
    return place->space == SPACE_GLOBAL && hooks->skips_read(step->machine, place->address);
}

/* The usual case: every address is known, aligned and within one object that is not a frame. */
static bool spread_in_one_object(Step *step, Lanes lanes, unsigned index, StateSpace state, Spread *spread) {
    uint64_t size = spread->size;
    bool has_several_lanes = lanes & (lanes - 1);
    bool is_power_of_two = !(size & (size - 1));
    uint64_t addresses[WARP_SIZE];
    if (!has_several_lanes || !is_power_of_two || !read_known(step, item(step->insn, index, 0), addresses))
        return false;

    uint64_t base = addresses[first_lane(lanes)];
    uint64_t offset = (uint64_t)operand(step->insn, index)->offset;
    Place first;
    if (!find_place(step, state, base + offset, first_lane(lanes), &first) || is_local_key(first.key)) return false;
    if (first.end - first.start < size || (base + offset) & (size - 1)) return false;

    /* With no branch in it, the loop that checks all lanes becomes vector instructions. */
    EACH_LANE (lane, ~lanes) addresses[lane] = base;
    uint64_t last_offset = first.end - first.start - size;
    uint64_t to_offset = first.address - first.start - base;
    uint64_t misfits = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        misfits |= (addresses[lane] + to_offset > last_offset) | ((addresses[lane] - base) & (size - 1));
    if (misfits) return false;

    if (is_left_out(step, &first)) return true;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        spread->places[lane] = first;
        move_place(&spread->places[lane], addresses[lane] - base);
        spread->addresses[lane] = known(addresses[lane] + offset);
        spread->spans[lane] = size;
    }
    spread->valid = lanes;
    return true;
}

/* Whether an access at some distance from a place lies in its object too. Each lane has a frame of its own. */
static bool shares_object(const Place *place, uint64_t distance, unsigned size) {
    return !is_local_key(place->key) && place->address + distance - place->start <= place->end - place->start - size;
}

/* From a multicast address to that of the member which the instruction stands for [PTX ISA, multimem]. */
static bool find_replica(Step *step, Value *address) {
    uint64_t multicast;
    if (!concrete(step, *address, "a multicast address", &multicast)) return false;
    *address = known(launch_replica_address(step->machine->launch, multicast, step->insn->replica));
    if (!address->bits)
        fault(step, KIND_OUT_OF_BOUNDS, "the address of a multimem instruction lies in no multicast object");
    return address->bits != 0;
}

void spread_aligned(Step *step, Lanes lanes, unsigned index, StateSpace state, unsigned size, unsigned alignment,
                    Spread *spread) {
    assert(size > 0 && size % alignment == 0);
    spread->valid = 0;
    spread->unsure = 0;
    spread->inside = 0;
    spread->aligned = 0;
    spread->size = size;
    spread->alignment = alignment;
    spread->state = state;
    spread->unbounded = false;
    const Hooks *hooks = step->machine->hooks;
    if (hooks->takes_global && hooks->takes_global(step, lanes, index, state, size)) return;
    if (!step->insn->replica && !step->addresses && spread_in_one_object(step, lanes, index, state, spread)) return;
    const Place *last = NULL;
    uint64_t last_address = 0;
    EACH_LANE (lane, lanes) {
        Value address = step->addresses ? step->addresses[lane] : address_of(step, index, lane);
        if (step->insn->replica && !find_replica(step, &address)) return;
        if (address.term && hooks->settle_address) address = hooks->settle_address(step, address);
        if (address.term) address = settle_object(step, state, lane, address);
        spread->addresses[lane] = address;
        spread->spans[lane] = size;
        Place *place = &spread->places[lane];
        uint64_t distance = address.bits - last_address;
        if (address.term) {
            if (!bound_address(step, state, lane, spread)) continue;
        } else if (last && shares_object(last, distance, size) && address.bits % alignment == 0) {
            *place = *last;
            move_place(place, distance);
        } else if (check_place(step, state, address.bits, lane, size, alignment, place)) {
            last = place;
            last_address = address.bits;
        } else {
            continue;
        }
        spread->valid |= LANE_BIT(lane);
    }
    if (spread->unsure) check_unknown_addresses(step, spread);
}

void spread_places(Step *step, Lanes lanes, unsigned index, StateSpace state, unsigned size, Spread *spread) {
    spread_aligned(step, lanes, index, state, size, size, spread);
}

/* The lanes of an access that touch one object. */
typedef struct {
    const Place *base; /* the first lane's */
    Lanes lanes;
    Run runs[WARP_SIZE]; /* from the base, in lane order */
    size_t count;
} Part;

static bool has_gaps(const Spread *spread, unsigned lane) {
    return spread->unsure >> lane & 1 && spread->strides[lane] > spread->size &&
           lane_candidates(spread, lane) <= MOST_ROWS;
}

/* A lane that keeps to its own column of a table has a run for each row, and so meets no other lane. */
static uint32_t shape_with_gaps(Machine *machine, const Spread *spread, const Part *part) {
    uint64_t key[2 + 3 * WARP_SIZE] = {'c', spread->size};
    uint64_t *word = key + 2;
    const Run *whole = part->runs;
    EACH_LANE (lane, part->lanes) {
        *word++ = (uint64_t)whole->offset;
        *word++ = (uint64_t)whole->length << 32 | whole->lanes;
        *word++ = has_gaps(spread, lane) ? spread->strides[lane] : 0;
        whole++;
    }
    uint32_t shape;
    if (find_cached_shape(machine, key, sizeof key, &shape)) return shape;
    Arena *arena = arena_new();
    Runs runs = {0};
    whole = part->runs;
    EACH_LANE (lane, part->lanes) {
        if (!has_gaps(spread, lane)) VEC_PUSH(arena, runs, *whole);
        for (int64_t at = 0; has_gaps(spread, lane) && at < whole->length; at += (int64_t)spread->strides[lane])
            VEC_PUSH(arena, runs, (Run){whole->offset + at, spread->size, whole->lanes});
        whole++;
    }
    shape = cache_shape(machine, key, sizeof key, &runs);
    arena_free(arena);
    return shape;
}

static uint32_t shape_of_part(Machine *machine, const Spread *spread, Part *part) {
    EACH_LANE (lane, part->lanes & spread->unsure)
        if (has_gaps(spread, lane)) return shape_with_gaps(machine, spread, part);
    return shape_of_lanes(machine, part->runs, part->count);
}

static void find_part(const Spread *spread, Lanes lanes, bool is_collective, Part *part) {
    const Place *base = &spread->places[first_lane(lanes)];
    Lanes found = 0;
    size_t count = 0;
    EACH_LANE (lane, lanes) {
        const Place *place = &spread->places[lane];
        bool is_same_memory = place->key - place->address == base->key - base->address;
        if (!is_same_memory || place->start != base->start) continue;
        found |= LANE_BIT(lane);
        part->runs[count++] = (Run){(int64_t)(place->address - base->address), (uint32_t)spread->spans[lane],
                                    is_collective ? ALL_LANES : LANE_BIT(lane)};
    }
    assert(found);
    part->base = base;
    part->lanes = found;
    part->count = count;
}

/* Completes the entry that record_access has just made for an uncertain access. */
static void keep_addresses(const Machine *machine, const Spread *spread, Lanes lanes) {
    SymbolicLog *log = machine->extraction->symbolic;
    assert(log->accesses.count);
    SymbolicAccess *symbolic = &VEC_LAST(log->accesses);
    symbolic->size = spread->size;
    symbolic->unbounded = spread->unbounded;
    EACH_LANE (lane, lanes) symbolic->address[lane] = lane_address(spread, lane);
}

/* An address may lie in an object, but in a state space that the instruction cannot use [PTX ISA, State Spaces; atom;
 * ldmatrix]. */
static void check_space(const Step *step, const Op *access, const Spread *spread, const Part *part) {
    const Place *place = part->base;
    bool is_private = place->space == SPACE_ANY;
    bool moves_matrix = access->flags & IS_COLLECTIVE;
    Step own = *step;
    own.lanes = part->lanes;
    if (step->machine->progress.must_repeat) return;
    if (spread->state == STATE_SHARED || moves_matrix) require_own_cta(&own, place);
    if (moves_matrix && place->space != SPACE_SHARED)
        fault(&own, KIND_OUT_OF_BOUNDS, "the rows of a matrix must lie in shared memory");
    else if (access->mode == MODE_UPDATE && is_private && is_local_key(place->key))
        fault(&own, KIND_OUT_OF_BOUNDS, "an atomic is applied to local memory");
    else if (access->mode != MODE_READ && is_private && place->address - CONST_WINDOW < WINDOW_SIZE)
        fault(&own, KIND_OUT_OF_BOUNDS, "constant memory is written");
}

static void record_part(Step *step, Op access, const Spread *spread, Part *part, bool keeps_values) {
    Machine *machine = step->machine;
    const Place *base = part->base;
    bool is_private = base->space == SPACE_ANY;
    bool writes = access.mode != MODE_READ;
    bool shows_frame_write = is_private && writes && machine->hooks->see_frame_write;
    bool leaves_no_trace = is_private && (keeps_values || !writes);
    if (leaves_no_trace && !shows_frame_write) return;

    access.lanes = part->lanes;
    access.access.shape = shape_of_part(machine, spread, part);
    access.address = base->address;
    if (shows_frame_write) machine->hooks->see_frame_write(step, access);
    if (leaves_no_trace) return;

    if (access.flags & IS_COLLECTIVE) access.lanes = step->lanes;
    if (spread->unsure & part->lanes) access.flags |= IS_UNCERTAIN;
    bool hits_anywhere = access.flags & IS_UNCERTAIN && spread->unbounded && base->space == SPACE_GLOBAL;
    if (hits_anywhere && writes) memory_clobber(machine, base->key, UINT64_MAX);
    record_access(step, access, base, keeps_values || hits_anywhere);
    if (is_private) return;
    if (writes) keep_written(step, spread, &access);
    if (access.flags & IS_UNCERTAIN) keep_addresses(machine, spread, part->lanes);
}

void record_spread(Step *step, Op access, const Spread *spread, bool keeps_values) {
    for (Lanes left = spread->valid; left && !has_ended(step);) {
        Part part;
        find_part(spread, left, access.flags & IS_COLLECTIVE, &part);
        check_space(step, &access, spread, &part);
        record_part(step, access, spread, &part, keeps_values);
        left &= ~part.lanes;
    }
}
