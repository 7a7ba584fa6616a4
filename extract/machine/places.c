/* From addresses to the objects that hold them, and from there to footprints. */
#include "extract/machine/memory.h"

#include <string.h>

Value address_of(const Step *step, unsigned index, unsigned lane) {
    return apply_to(step->terms, T_ADD, read_operand(step, index, lane), (uint64_t)operand(step->insn, index)->offset);
}

static bool find_shared(const Step *step, StateSpace state, uint64_t address, Place *place) {
    const Machine *machine = step->machine;
    RunningCta *cta = step->warp->cta;
    uint64_t rank = (uint32_t)address >> RANK_SHIFT, offset = address & low_bits(RANK_SHIFT);
    if (rank >= machine->skeleton->cluster_size) return false;
    if (rank || state != STATE_SHARED) cta = &cta->cluster[rank];
    *place = (Place){SPACE_SHARED, cta, offset, SHARED_KEY(cta->index, offset), 0, 0};
    VEC_EACH (region, machine->skeleton->regions) {
        if (region->space != SPACE_SHARED) break;
        if (offset - region->address >= region->size) continue;
        place->start = region->address, place->end = region->address + region->size;
        return true;
    }
    return false;
}

bool find_place(const Step *step, StateSpace state, uint64_t address, unsigned lane, Place *place) {
    const Machine *machine = step->machine;
    *place = (Place){0};
    if (state == STATE_SHARED || state == STATE_CLUSTER ||
        (state == STATE_GENERIC && address >> 32 == SHARED_WINDOW >> 32))
        return find_shared(step, state, address, place);
    uint64_t frame = machine->program->window_used[PTX_LOCAL];
    if (address - LOCAL_WINDOW < frame) {
        uint64_t thread =
            ((uint64_t)step->warp->cta->index * machine->skeleton->warps_per_cta + step->warp->index) * WARP_SIZE +
            lane;
        *place = (Place){SPACE_ANY,    NULL,
                         address,      LOCAL_KEY(thread * frame + address - LOCAL_WINDOW),
                         LOCAL_WINDOW, LOCAL_WINDOW + frame};
        return true;
    }
    const Area *area = area_at(machine->extractor, address);
    if (!area) return false;
    *place = (Place){address >= GLOBAL_START ? SPACE_GLOBAL : SPACE_ANY,
                     NULL,
                     address,
                     address,
                     area->address - (area->sized ? 0 : UNSIZED_REACH),
                     area->address + (area->sized ? area->size : UNSIZED_REACH)};
    /* Neighbouring parameters may be read as one. */
    if (address < CONST_WINDOW) place->end = PARAM_WINDOW + machine->program->window_used[PTX_PARAM];
    return true;
}

static const char *nearest_name(const Step *step, const Place *place, uint64_t address, int64_t *offset) {
    const Region *nearest = NULL;
    Space space = place->space == SPACE_SHARED ? SPACE_SHARED : SPACE_GLOBAL;
    address = space == SPACE_SHARED ? place->address : address;
    VEC_EACH (region, step->machine->skeleton->regions)
        if (region->space == space && region->address <= address && address - region->address < UNSIZED_REACH &&
            (!nearest || nearest->address < region->address))
            nearest = region;
    *offset = nearest ? (int64_t)(address - nearest->address) : 0;
    return nearest ? arena_printf(step->machine->arena, "%s, which has %lu bytes", nearest->name, nearest->size) : NULL;
}

bool check_place(Step *step, StateSpace state, uint64_t address, unsigned lane, uint64_t size, unsigned align,
                 Place *place) {
    Machine *machine = step->machine;
    bool fits = find_place(step, state, address, lane, place) && size <= place->end - place->address;
    if (fits && address % align == 0) return true;
    if (machine->must_repeat) return false;
    Step own = *step;
    own.lanes = LANE_BIT(lane);
    int64_t offset = 0;
    const char *name = nearest_name(step, place, address, &offset);
    bool has_omitted = VEC_LAST(machine->extractor->areas).address >= OMITTED_START;
    if (fits) {
        fault(&own, KIND_OUT_OF_BOUNDS, "an address is not a multiple of %u", align);
    } else if (address - LOCAL_WINDOW < WINDOW_SIZE && place->space != SPACE_SHARED) {
        fault(&own, KIND_OUT_OF_BOUNDS,
              "an access of %lu bytes lies at offset %lu of the thread's %lu bytes of local memory", size,
              address - LOCAL_WINDOW, machine->program->window_used[PTX_LOCAL]);
    } else if (address - CONST_WINDOW < WINDOW_SIZE && place->space != SPACE_SHARED) {
        fault(&own, KIND_OUT_OF_BOUNDS, "an access of %lu bytes lies outside the constants that it indexes", size);
    } else if (name) {
        fault(&own, KIND_OUT_OF_BOUNDS, "an access of %lu bytes lies at offset %ld of %s", size, offset, name);
    } else if (place->space != SPACE_SHARED && address >= GLOBAL_END && has_omitted) {
        diag_error(
            machine->diag, (Loc){machine->program->module->path, machine->program->sites.at[step->pc].ptx_line, 0},
            "this address is made from an omitted 64-bit parameter that is no pointer; give it with --arg INDEX=VALUE");
        machine->halted = true;
    } else {
        fault(&own, KIND_OUT_OF_BOUNDS, "an access of %lu bytes at address 0x%lx lies outside all memory", size,
              address);
    }
    return false;
}

bool operand_place(Step *step, unsigned index, unsigned lane, StateSpace state, uint64_t size, unsigned align,
                   Place *place) {
    uint64_t address;
    *place = (Place){0};
    return concrete(step, address_of(step, index, lane), "an address", &address) &&
           check_place(step, state, address, lane, size, align, place);
}

bool place_in_rank(Step *step, unsigned rank, Place *place) {
    if (rank >= step->machine->skeleton->cluster_size) {
        fault(step, KIND_OUT_OF_BOUNDS, "the cluster has no CTA of rank %u", rank);
        return false;
    }
    place->cta = &step->warp->cta->cluster[rank];
    place->key = SHARED_KEY(place->cta->index, place->address);
    return true;
}

static int by_offset(const void *first, const void *second) {
    const Run *a = first, *b = second;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->lanes, b->lanes);
}

uint32_t shape_of(Machine *machine, Run *runs, size_t count) {
    size_t sorted = 1, kept = 0;
    while (sorted < count && runs[sorted - 1].offset <= runs[sorted].offset) sorted++;
    if (sorted < count) qsort(runs, count, sizeof *runs, by_offset);
    for (size_t index = 0; index < count; index++) {
        Run run = runs[index], *last = kept ? &runs[kept - 1] : NULL;
        if (last && last->offset == run.offset && last->length == run.length)
            last->lanes |= run.lanes;
        else if (last && last->lanes == run.lanes && last->offset + last->length >= run.offset &&
                 run.offset + run.length - last->offset <= UINT32_MAX)
            last->length = (uint32_t)MAX(last->length, run.offset + run.length - last->offset);
        else
            runs[kept++] = run;
    }
    return skeleton_shape(machine->arena, machine->skeleton, runs, kept);
}

uint32_t solid_shape(Machine *machine, uint64_t size) {
    return shape_of(machine, &(Run){0, (uint32_t)size, ALL_LANES}, 1);
}

/* Data in its bytes ends an mbarrier, so the search checks that its uses come first. */
static void end_mbarrier(Step *step, const Place *place, RunningMbarrier *barrier, Lanes lanes) {
    if (!lanes || !require_certainty(step)) return;
    if (barrier->used)
        emit_fault(step, OP_FAULT,
                   (Fault){KIND_SHARED_RACE, ASSUME_REUSE_WITHOUT_INVAL,
                           "the bytes of an mbarrier are accessed as data, with no mbarrier.inval before", 0});
    emit(
        step,
        (Op){
            .kind = OP_INVAL, .flags = IS_DROP, .lanes = lanes, .cta = place->cta->index, .address = barrier->address});
    barrier->live = false;
}

static void check_mbarriers(Step *step, const Place *place, const Shape *shape, Lanes lanes) {
    const Run *last = &shape->runs[shape->count - 1];
    VEC_EACH (barrier, place->cta->mbarriers) {
        int64_t offset = (int64_t)(barrier->address - place->address);
        if (!barrier->live || offset + 8 <= shape->runs[0].offset || offset >= last->offset + last->length) continue;
        for (const Run *run = shape->runs; run <= last; run++)
            if (barrier->live && offset < run->offset + run->length && run->offset < offset + 8)
                end_mbarrier(step, place, barrier, run->lanes & lanes);
    }
}

static void record_doubt(Step *step, Op *access) {
    Doubts *doubts = step->machine->doubts;
    Doubt doubt = {0};
    EACH_LANE (lane, access->lanes) doubt.guard[lane] = lane_value(&step->warp->guard, lane);
    access->flags |= IS_UNCERTAIN;
    VEC_PUSH(step->machine->arena, doubts->all, doubt);
    *map_slot(step->machine->arena, &doubts->by_time, KEY(access->time)) = (uint32_t)doubts->all.count;
}

void record_access(Step *step, Op access, const Place *place, bool keeps_values) {
    Machine *machine = step->machine;
    Shape shape = machine->skeleton->shapes.at[access.access.shape];
    if (!shape.count) return;
    for (size_t index = 0; access.mode != MODE_READ && !keeps_values && index < shape.count; index++) {
        uint64_t key = place->key + (uint64_t)shape.runs[index].offset;
        if (step->insn->needs_data)
            memory_clobber(machine, key, shape.runs[index].length);
        else
            memory_skip(machine, key, shape.runs[index].length, step->pc);
    }
    if (place->space == SPACE_ANY) return;
    if (!machine->outline && access.mode != MODE_READ && place->space != SPACE_TMEM)
        ++*map_slot(machine->arena, &machine->writes, KEY(object_key(place)));
    if (place->space == SPACE_SHARED && !(access.flags & IS_UNCERTAIN))
        check_mbarriers(step, place, &shape, access.lanes ? access.lanes : step->lanes);
    access.kind = OP_ACCESS;
    access.space = place->space;
    access.cta = place->cta ? place->cta->index : 0;
    access.address = place->address;
    if (!access.lanes) access.lanes = step->lanes;
    Op marked = access;
    EACH_LANE (lane, is_guarded(step) ? access.lanes : 0)
        if (lane_value(&step->warp->guard, lane).term) marked.flags |= IS_UNCERTAIN;
    if (place->space == SPACE_SHARED) note_shared_access(step, place->cta, &marked);
    Op *emitted = emit(step, access);
    if (marked.flags & IS_UNCERTAIN) record_doubt(step, emitted);
}
