/* The footprint of an access is a shape at an address. Recording one also keeps memory and mbarriers up to date. */
#include "extract/machine/footprints.h"

#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/record.h"
#include "extract/machine/symbolic.h"
#include "extract/machine/unknown.h"

#include <assert.h>

static int by_offset(const void *first, const void *second) {
    const Run *a = first;
    const Run *b = second;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->lanes, b->lanes);
}

/* Whether a run that starts no earlier can be made part of `last`. */
static bool continues(const Run *last, Run run) {
    bool touches = last->offset + last->length >= run.offset;
    return last->lanes == run.lanes && touches && run.offset + run.length - last->offset <= UINT32_MAX;
}

uint32_t shape_of(Machine *machine, Run *runs, size_t count) {
    size_t sorted = 1;
    while (sorted < count && runs[sorted - 1].offset <= runs[sorted].offset) sorted++;
    if (sorted < count) qsort(runs, count, sizeof *runs, by_offset);
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        Run run = runs[index];
        Run *last = kept ? &runs[kept - 1] : NULL;
        if (last && last->offset == run.offset && last->length == run.length)
            last->lanes |= run.lanes;
        else if (last && continues(last, run))
            last->length = (uint32_t)MAX(last->length, run.offset + run.length - last->offset);
        else
            runs[kept++] = run;
    }
    return skeleton_shape(machine->arena, machine->skeleton, runs, kept);
}

uint32_t solid_shape(Machine *machine, uint64_t size) {
    return shape_of(machine, &(Run){0, (uint32_t)size, ALL_LANES}, 1);
}

bool find_cached_shape(const Machine *machine, const uint64_t *key, size_t key_size, uint32_t *shape) {
    uint32_t found = map_get(&machine->shapes.by_layout, key, key_size);
    *shape = found - 1;
    return found != 0;
}

uint32_t cache_shape(Machine *machine, const uint64_t *key, size_t key_size, Runs *runs) {
    uint32_t shape = shape_of(machine, runs->at, runs->count);
    *map_slot(machine->arena, &machine->shapes.by_layout, key, key_size) = shape + 1;
    return shape;
}

uint32_t shape_of_lanes(Machine *machine, Run *runs, size_t count) {
    uint32_t *slot = map_slot(machine->arena, &machine->shapes.by_lane_runs, runs, count * sizeof *runs);
    if (!*slot) *slot = 1 + shape_of(machine, runs, count);
    return *slot - 1;
}

void skip_store(Step *step, uint64_t key, uint64_t size) {
    Machine *machine = step->machine;
    if (machine->hooks->see_skipped_store) machine->hooks->see_skipped_store(machine, key, size, step->pc);
}

static void forget_values(Step *step, const Place *place, Shape shape) {
    int64_t done = INT64_MIN; /* the runs of lanes with unknown addresses mostly overlap */
    for (const Run *run = shape.runs; run < shape.runs + shape.count; run++) {
        int64_t start = MAX(run->offset, done);
        done = MAX(run->offset + run->length, done);
        if (start == done) continue;
        if (step->insn->needs_data)
            memory_clobber(step->machine, place->key + (uint64_t)start, (uint64_t)(done - start));
        else
            skip_store(step, place->key + (uint64_t)start, (uint64_t)(done - start));
    }
}

/* Data in its bytes ends an mbarrier, so the search checks that its uses come first
 * [PTX ISA, Lifecycle of the mbarrier object]. */
static void end_mbarrier(Step *step, const Place *place, RunningMbarrier *barrier, Lanes lanes) {
    if (!lanes || !require_certainty(step)) return;
    emit(
        step,
        (Op){
            .kind = OP_INVAL, .flags = IS_DROP, .lanes = lanes, .cta = place->cta->index, .address = barrier->address});
    barrier->live = false;
}

static Interval run_at(const Place *place, const Run *run) {
    return interval_at(place->address + (uint64_t)run->offset, run->length);
}

static void check_mbarriers(Step *step, const Place *place, Shape shape, Lanes lanes) {
    const Run *last = &shape.runs[shape.count - 1];
    Interval whole = {run_at(place, shape.runs).start, run_at(place, last).end};
    VEC_EACH (barrier, place->cta->mbarriers) {
        Interval bytes = interval_at(barrier->address, MBARRIER_SIZE);
        if (!intervals_overlap(bytes, whole)) continue;
        for (const Run *run = shape.runs; run <= last && barrier->live; run++)
            if (intervals_overlap(bytes, run_at(place, run))) end_mbarrier(step, place, barrier, run->lanes & lanes);
    }
}

static bool may_not_happen(const Step *step, Lanes lanes) {
    if (!is_guarded(step)) return false;
    EACH_LANE (lane, lanes)
        if (lane_value(&step->warp->guard, lane).term) return true;
    return false;
}

static void keep_symbolic(Step *step, Op *access) {
    Arena *arena = step->machine->arena;
    SymbolicLog *log = step->machine->extraction->symbolic;
    SymbolicAccess symbolic = {0};
    EACH_LANE (lane, access->lanes) symbolic.guard[lane] = lane_value(&step->warp->guard, lane);
    access->flags |= IS_UNCERTAIN;
    VEC_PUSH(arena, log->accesses, symbolic);
    *map_slot(arena, &log->access_by_time, KEY(access->time)) = (uint32_t)log->accesses.count;
}

void record_access(Step *step, Op access, const Place *place, bool keeps_values) {
    Machine *machine = step->machine;
    assert(access.mode && access.access.shape < machine->skeleton->shapes.count);
    Shape shape = machine->skeleton->shapes.at[access.access.shape];
    if (!shape.count) return;
    if (access.mode != MODE_READ && !keeps_values) forget_values(step, place, shape);
    if (place->space == SPACE_ANY) return;
    assert(place->cta || place->space == SPACE_GLOBAL);
    access.kind = OP_ACCESS;
    access.space = place->space;
    access.cta = place->cta ? place->cta->index : 0;
    access.address = place->address;
    if (!access.lanes) access.lanes = step->lanes;
    if (place->space == SPACE_SHARED && !(access.flags & IS_UNCERTAIN))
        check_mbarriers(step, place, shape, access.lanes);
    Op marked = access;
    if (may_not_happen(step, access.lanes)) marked.flags |= IS_UNCERTAIN;
    if (machine->hooks->see_access) machine->hooks->see_access(step, place->cta, object_key(place), &marked);
    Op *emitted = emit(step, access);
    if (marked.flags & IS_UNCERTAIN) keep_symbolic(step, emitted);
}
