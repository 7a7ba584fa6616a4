/* From addresses to the objects that hold them. An access that fits in no object is a fault. */
#include "extract/machine/places.h"

#include "extract/machine/faults.h"
#include "extract/machine/memory.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/program/frame_parts.h"

Value address_of(const Step *step, unsigned index, unsigned lane) {
    return apply_to(step->terms, T_ADD, read_operand(step, index, lane), (uint64_t)operand(step->insn, index)->offset);
}

static bool find_shared(const Step *step, StateSpace state, uint64_t address, Place *place) {
    const Machine *machine = step->machine;
    RunningCta *cta = step->warp->cta;
    uint64_t rank = (uint32_t)address >> RANK_SHIFT;
    uint64_t offset = address & low_bits(RANK_SHIFT);
    if (rank >= machine->skeleton->cluster_size) return false;
    if (rank || state != STATE_SHARED) cta = &cta->cluster[rank];
    *place = (Place){.space = SPACE_SHARED, .cta = cta, .address = offset, .key = SHARED_KEY(cta->index, offset)};
    VEC_EACH (region, machine->skeleton->regions) {
        if (region->space != SPACE_SHARED) break;
        bool is_dynamic = region->address == machine->program->dynamic_shared_start;
        uint64_t size = is_dynamic ? launch_seen_by(machine->launch, cta->index)->shared : region->size;
        if (offset - region->address >= size) continue;
        place->start = region->address;
        place->end = region->address + size;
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
    const FramePart *part = frame_part_near(machine->program, address);
    if (part && address - part->address < part->size) {
        uint64_t thread =
            ((uint64_t)step->warp->cta->index * machine->skeleton->warps_per_cta + step->warp->index) * WARP_SIZE +
            lane;
        *place = (Place){.space = SPACE_ANY,
                         .address = address,
                         .key = LOCAL_KEY(thread * frame + part->offset + address - part->address),
                         .start = part->address,
                         .end = part->address + part->size};
        return true;
    }
    const Area *area = area_at(machine->extractor, address);
    if (!area) return false;
    Interval reach = area_reach(area);
    *place = (Place){.space = address >= GLOBAL_START ? SPACE_GLOBAL : SPACE_ANY,
                     .address = address,
                     .key = address,
                     .start = reach.start,
                     .end = reach.end};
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
    if (machine->progress.must_repeat) return false;
    if (machine->extractor->ignores_buffer_ends && address - GLOBAL_START < GLOBAL_END - GLOBAL_START) {
        *place = (Place){.end = size};
        return true;
    }
    Step own = *step;
    own.lanes = LANE_BIT(lane);
    int64_t offset = 0;
    const char *name = nearest_name(step, place, address, &offset);
    bool has_omitted = VEC_LAST(machine->extractor->areas).address >= OMITTED_START;
    if (fits) {
        fault(&own, KIND_OUT_OF_BOUNDS, "an address is not a multiple of %u", align);
    } else if (address - LOCAL_WINDOW < WINDOW_SIZE && place->space != SPACE_SHARED) {
        const FramePart *part = frame_part_near(machine->program, address) ?: &(FramePart){.address = LOCAL_WINDOW};
        fault(&own, KIND_OUT_OF_BOUNDS,
              "an access of %lu bytes lies at offset %lu of its function's %lu bytes of local memory", size,
              address - part->address, part->size);
    } else if (address - CONST_WINDOW < WINDOW_SIZE && place->space != SPACE_SHARED) {
        fault(&own, KIND_OUT_OF_BOUNDS, "an access of %lu bytes lies outside the constants that it indexes", size);
    } else if (address - PARAM_WINDOW < WINDOW_SIZE && place->space != SPACE_SHARED) {
        fault(&own, KIND_OUT_OF_BOUNDS, "an access of %lu bytes lies outside the kernel's parameters", size);
    } else if (name) {
        fault(&own, KIND_OUT_OF_BOUNDS, "an access of %lu bytes lies at offset %ld of %s", size, offset, name);
    } else if (place->space != SPACE_SHARED && address >= GLOBAL_END && has_omitted) {
        diag_error(
            machine->diag, (Loc){machine->program->module->path, machine->program->sites.at[step->pc].ptx_line, 0},
            "this address is made from an omitted 64-bit parameter that is no pointer; give it with --arg INDEX=VALUE");
        machine->progress.halted = true;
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
    const Hooks *hooks = step->machine->hooks;
    if (hooks->takes_global && hooks->takes_global(step, LANE_BIT(lane), index, state, size)) return true;
    return concrete(step, address_of(step, index, lane), "an address", &address) &&
           check_place(step, state, address, lane, size, align, place);
}

void require_own_cta(Step *step, const Place *place) {
    if (place->space != SPACE_SHARED || place->cta == step->warp->cta) return;
    fault(step, KIND_OUT_OF_BOUNDS,
          "this can reach only its own CTA's shared memory, but the address lies in that of rank %u", place->cta->rank);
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
