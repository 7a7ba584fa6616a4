/* Tensor copies, and the tensor maps that steer them, which are memory like any other. */
#include "extract/instructions/boxes.h"
#include "extract/instructions/delivery.h"
#include "extract/instructions/handlers.h"
#include "extract/instructions/matrices.h"
#include "extract/machine/footprints.h"
#include "extract/machine/gather.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "launch/tensor_map.h"

#include <stddef.h>
#include <string.h>

enum { MOST_BOX_SIDE = 256, SWIZZLE_128B = 3 };

/* By CUtensorMapSwizzle. */
static const struct {
    uint8_t width, atom;
} swizzles[] = {{0, 16}, {32, 16}, {64, 16}, {128, 16}, {128, 32}, {128, 32}, {128, 64}};

static bool read_map(Step *step, const Place *place, unsigned rank, TensorMap *map) {
    Machine *machine = step->machine;
    uint32_t words[sizeof *map / 4] = {0};
    uint32_t decoded = map_get(&machine->maps.index, KEY(place->key, rank));
    if (decoded) {
        *map = machine->maps.decoded.at[decoded - 1];
        return true;
    }
    for (size_t index = 0; index < LENGTH(words); index++) {
        size_t offset = 4 * index;
        if (offset >= offsetof(TensorMap, scribbled) && offset < offsetof(TensorMap, strides)) continue;
        Value word = memory_load(step->machine, place->key + offset, 4);
        /* These say only where in global memory the tensor lies. */
        if (word.term && machine->launch->leaves_out_global && offset < offsetof(TensorMap, box)) word = known(0);
        if (word.term && is_usable(step, word, "a tensor map"))
            stop(step,
                 "the tensor map is not known; take the launch from a capture, or describe the map in the launch XML");
        words[index] = (uint32_t)word.bits;
    }
    memcpy(map, words, sizeof *map);
    if (map->atomicity && map->swizzle >= SWIZZLE_128B) map->swizzle = (uint8_t)(SWIZZLE_128B + map->atomicity - 1);
    bool is_valid = map->rank == rank && map->type < ELEMENT_TYPES && map->swizzle < LENGTH(swizzles);
    uint64_t box_elements = 1;
    if (map->im2col) is_valid = is_valid && !tensor_map_fault(map);
    for (unsigned axis = 0; is_valid && !map->im2col && axis < rank; axis++) {
        is_valid = map->box[axis] && map->box[axis] <= MOST_BOX_SIDE;
        map->element_strides[axis] = axis ? MAX(map->element_strides[axis], 1) : 1;
        box_elements *= (map->box[axis] + map->element_strides[axis] - 1) / map->element_strides[axis];
    }
    if (map->interleave)
        stop(step, "interleaved tensor maps are not modelled");
    else if (map->im2col && !map->column.pixels)
        stop(step, "the launch does not give the channels, pixels and corners of this im2col map; capture it again");
    else if (!is_valid || box_elements > 2 * SHARED_SPAN)
        stop(step, "these 128 bytes are no tensor map of rank %u", rank);
    if (!has_ended(step) && place->key - PARAM_WINDOW < WINDOW_SIZE) {
        VEC_PUSH(machine->arena, machine->maps.decoded, *map);
        *map_slot(machine->arena, &machine->maps.index, KEY(place->key, rank)) = (uint32_t)machine->maps.decoded.count;
    }
    return !has_ended(step);
}

/* The shape of a box in shared memory. A row that is narrower than the swizzle takes its whole width. */
static uint32_t shared_box(Machine *machine, const TensorMap *map, uint64_t address, uint64_t rows, uint64_t *extent) {
    const uint64_t line = 128;
    const uint64_t period = 1024;
    unsigned width = swizzles[map->swizzle].width;
    uint64_t row_bytes = (uint64_t)map->box[0] * element_bits(map).shared / 8;
    uint64_t pitch = MAX(row_bytes, width);
    *extent = rows * pitch;
    if (!width || (row_bytes == pitch && *extent % line == 0)) return solid_shape(machine, *extent);
    const uint64_t key[] = {'s', address % period, map->swizzle, row_bytes, rows};
    uint32_t shape;
    if (find_cached_shape(machine, key, sizeof key, &shape)) return shape;
    Runs runs = {0};
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t byte = 0; byte < row_bytes; byte += 16)
            VEC_PUSH(
                machine->arena, runs,
                (Run){(int64_t)(swizzled(address + row * pitch + byte, width, swizzles[map->swizzle].atom) - address),
                      16, ALL_LANES});
    return cache_shape(machine, key, sizeof key, &runs);
}

/* A load in im2col mode has them after its mbarrier. */
static bool read_offsets(Step *step, unsigned lane, unsigned rank, int64_t *offsets) {
    for (unsigned axis = 1; axis + 1 < rank; axis++) {
        uint64_t bits;
        if (!concrete(step, read_arg(step, item(step->insn, 3, axis - 1), lane), "an im2col offset", &bits))
            return false;
        offsets[axis] = (uint16_t)bits;
    }
    return true;
}

static void copy_tensor(Step *step, Lanes lanes) {
    Machine *machine = step->machine;
    const Form *form = step->form;
    bool is_store = form->spaces[0] == STATE_GLOBAL;
    bool gathers = form_after(form, "tile::") != NULL;
    unsigned lane = first_lane(lanes);
    unsigned tensor = !is_store;
    unsigned given = operand(step->insn, tensor)->count - 1;
    Corner corner = {.is_of_rows = gathers};
    Place map_place, tile;
    TensorMap map;
    if (given < 1 || given > TENSOR_MAP_RANKS) return run_unknown(step);
    if (!operand_place(step, tensor, lane, STATE_GENERIC, sizeof map, 64, &map_place) ||
        !read_map(step, &map_place, gathers ? 2 : given, &map))
        return;
    for (unsigned axis = 0; axis < given; axis++)
        corner.at[axis] = apply_to(step->terms, T_SEXT, read_arg(step, item(step->insn, tensor, axis + 1), lane), 32);
    if (!machine->hooks->take_box && !settle_corner(step, &map, lane, &corner)) return;
    bool has_offsets = form_says(form, "im2col");
    int64_t offsets[TENSOR_MAP_RANKS] = {0};
    if ((has_offsets || form_says(form, "im2col_no_offs")) != (map.im2col != 0))
        return stop(step, "the copy and its tensor map disagree on whether the mode is im2col");
    if (has_offsets && !read_offsets(step, lane, map.rank, offsets)) return;
    uint64_t rows = gathers ? GATHERED_ROWS : 1;
    uint64_t extent;
    uint64_t ranks;
    uint64_t address;
    if (map.im2col) rows = map.column.pixels;
    for (unsigned axis = 1; !map.im2col && axis < map.rank; axis++) rows *= box_side(&map, axis);
    if (!concrete(step, address_of(step, is_store, lane), "an address", &address)) return;
    uint32_t shape = shared_box(machine, &map, address, rows, &extent);
    Delivery delivery;
    if (!check_place(step, form->spaces[is_store], address, lane, extent, 128, &tile) ||
        (!is_store && !(multicast_ranks(step, 2 + has_offsets, lane, &ranks) &&
                        plan_delivery(step, lanes, tile, 2, ranks, &delivery))))
        return;

    Op read = {
        .lanes = lanes, .unit = is_store ? UNIT_BULK_SOURCE : UNIT_COPY, .mode = MODE_READ, .access.shape = shape};
    Op map_read = read;
    map_read.access.shape = solid_shape(machine, sizeof map);
    map_read.flags = IS_MAP_READ;
    record_access(step, map_read, &map_place, true);
    if (map_place.space == SPACE_GLOBAL && memory_is_untouched(machine, map_place.key))
        rely_on(machine, ASSUME_HOST_MAP_VISIBLE);
    if (is_store) record_access(step, read, &tile, true);
    Op in_tensor = is_store ? copy_write(step, lanes, UNIT_BULK_TARGET, 0) : read;
    if (machine->hooks->take_box)
        machine->hooks->take_box(step, in_tensor, &map);
    else
        access_tensor(step, in_tensor, &map, &corner, offsets);
    for (unsigned index = 0; !is_store && index < delivery.count; index++)
        deliver(step, &delivery, index, copy_write(step, lanes, UNIT_COPY, shape),
                rows * map.box[0] * element_bits(&map).global / 8, false);
}

void run_tensor_copy(Step *step) {
    for (Lanes left = step->lanes, alike; left && !has_ended(step); left &= ~alike) {
        alike = lanes_alike(step, left);
        copy_tensor(step, alike);
    }
}

/* The driver has one field for the swizzle and its atomicity, where PTX has two. */
static void keep_atomicity(Machine *machine, uint64_t map) {
    if (machine->launch->arch < 100) return;
    Value swizzle = memory_load(machine, map + offsetof(TensorMap, swizzle), 1);
    uint64_t key = map + offsetof(TensorMap, atomicity);
    if (swizzle.bits > SWIZZLE_128B && same_value(memory_load(machine, key, 1), known(0)))
        memory_store(machine, key, 1, known(swizzle.bits - SWIZZLE_128B + 1));
}

/* It changes one field, but counts as a weak write of the whole map [PTX ISA, tensormap.replace]. */
void run_map_replace(Step *step) {
    static const struct {
        const char *name;
        size_t offset;
        unsigned size, count;
    } fields[] = {
        {"global_address", offsetof(TensorMap, address), 8, 1},
        {"global_stride", offsetof(TensorMap, strides), 8, TENSOR_MAP_RANKS - 1},
        {"global_dim", offsetof(TensorMap, sizes), 4, TENSOR_MAP_RANKS},
        {"box_dim", offsetof(TensorMap, box), 4, TENSOR_MAP_RANKS},
        {"element_stride", offsetof(TensorMap, element_strides), 4, TENSOR_MAP_RANKS},
        {"rank", offsetof(TensorMap, rank), 1, 1},
        {"elemtype", offsetof(TensorMap, type), 1, 1},
        {"interleave_layout", offsetof(TensorMap, interleave), 1, 1},
        {"swizzle_mode", offsetof(TensorMap, swizzle), 1, 1},
        {"swizzle_atomicity", offsetof(TensorMap, atomicity), 1, 1},
        {"fill_mode", offsetof(TensorMap, fill), 1, 1},
    };
    size_t row = 0;
    while (row < LENGTH(fields) && !form_says(step->form, fields[row].name)) row++;
    bool is_indexed = row < LENGTH(fields) && fields[row].count > 1;
    uint64_t ordinal = is_indexed ? item(step->insn, 1, 0)->value : 0;
    if (row == LENGTH(fields) || ordinal >= fields[row].count) return run_unknown(step);
    if (!require_certainty(step)) return;
    for (Lanes left = step->lanes, alike; left; left &= ~alike) {
        alike = lanes_alike(step, left);
        Place place;
        if (!operand_place(step, 0, first_lane(alike), step->form->spaces[0], sizeof(TensorMap), 64, &place)) continue;
        Value value = read_operand(step, 1 + is_indexed, first_lane(alike));
        /* PTX counts ranks from 0, numbers three float types differently, and has a 96-byte swizzle as 4. */
        size_t offset = fields[row].offset;
        if (offset == offsetof(TensorMap, rank)) value = apply_to(step->terms, T_ADD, value, 1);
        if (offset == offsetof(TensorMap, type) && value.bits >= 8 && value.bits <= 10)
            value.bits = value.bits == 8 ? 10 : value.bits - 1;
        if (offset == offsetof(TensorMap, swizzle) && value.bits > 3) return run_unknown(step);
        if (offset == offsetof(TensorMap, swizzle)) keep_atomicity(step->machine, place.key);
        if (offset == offsetof(TensorMap, atomicity)) value = apply_to(step->terms, T_ADD, value, 1);
        memory_store(step->machine, place.key + offset + ordinal * fields[row].size, fields[row].size,
                     truncated(step->terms, value, 8 * fields[row].size));
        record_access(step, copy_write(step, alike, UNIT_THREAD, solid_shape(step->machine, sizeof(TensorMap))), &place,
                      true);
    }
}

/* The warp copies a map to global memory and releases it to the tensormap proxy [PTX ISA, tensormap.cp_fenceproxy]. */
void run_map_publish(Step *step) {
    Place to, from;
    if (!gather_warp(step) ||
        !operand_place(step, 0, first_lane(step->lanes), step->form->spaces[0], sizeof(TensorMap), 64, &to) ||
        !operand_place(step, 1, first_lane(step->lanes), step->form->spaces[1], sizeof(TensorMap), 64, &from))
        return;
    Op access = {.mode = MODE_READ,
                 .flags = IS_COLLECTIVE | IS_ONE_ACTION,
                 .access.shape = solid_shape(step->machine, sizeof(TensorMap))};
    record_access(step, access, &from, true);
    access.mode = MODE_WRITE;
    record_access(step, access, &to, true);
    memory_copy(step->machine, to.key, from.key, sizeof(TensorMap));
    emit(step, (Op){.kind = OP_FENCE, .fence.kind = FENCE_TENSORMAP_RELEASE, .scope = step->form->scope});
}
