/* The bytes of a tensor that a copy touches. */
#include "extract/instructions/boxes.h"

#include "extract/machine/draws.h"
#include "extract/machine/footprints.h"
#include "extract/machine/places.h"
#include "extract/machine/symbolic.h"
#include "extract/machine/unknown.h"
#include "extract/terms/span.h"

#include <string.h>

enum { CHUNK = 16, MOST_HULL_ROWS = 1024, LONGEST_RUN = 1 << 30 };

/* By CUtensorMapDataType. The padded 4- and 6-bit types are wider in shared memory than in global. */
ElementBits element_bits(const TensorMap *map) {
    static const ElementBits bits[ELEMENT_TYPES] = {{8, 8},   {16, 16}, {32, 32}, {32, 32}, {64, 64}, {64, 64},
                                                    {16, 16}, {32, 32}, {64, 64}, {16, 16}, {32, 32}, {32, 32},
                                                    {32, 32}, {4, 4},   {4, 8},   {6, 8}};
    return bits[map->type];
}

static int64_t size_along(const TensorMap *map, unsigned axis) {
    return map->sizes[axis] ? map->sizes[axis] : INT64_C(1) << 32;
}

/* A store writes whole 16-byte chunks, even where a row of the tensor ends within one (seen on an H100). */
static uint64_t touched_bytes(const Op *access, uint64_t address, uint64_t length) {
    return access->mode == MODE_READ ? length : length + -(address + length) % CHUNK;
}

/* The part of a box that lies inside the tensor. It is also the key of a shape. */
typedef struct {
    uint64_t tag;
    uint64_t counts[TENSOR_MAP_RANKS];  /* the bytes of a row, and for each further axis its rows */
    uint64_t strides[TENSOR_MAP_RANKS]; /* the bytes between those */
} Rows;

/* Coordinates from `first` up to `end`, `step` apart. */
typedef struct {
    int64_t first, end, step;
} Reach;

/* False if there are none. Otherwise `bytes` takes them all in. */
static bool find_rows(const TensorMap *map, const Reach *reaches, Rows *rows, Interval *bytes) {
    *rows = (Rows){.tag = 'g'};
    uint64_t address = map->address;
    uint64_t extent = 0;
    uint64_t bits = element_bits(map).global;
    for (unsigned axis = 0; axis < map->rank; axis++) {
        int64_t step = reaches[axis].step;
        int64_t first = reaches[axis].first;
        if (first < 0) first += (step - 1 - first) / step * step;
        int64_t end = MIN(reaches[axis].end, size_along(map, axis));
        if (first >= end) return false;
        if (axis == 0) {
            extent = rows->counts[0] = (uint64_t)(end - first) * bits / 8;
            address += (uint64_t)first * bits / 8;
            continue;
        }
        rows->counts[axis] = (uint64_t)((end - first + step - 1) / step);
        rows->strides[axis] = map->strides[axis - 1] * (uint64_t)step;
        address += (uint64_t)first * map->strides[axis - 1];
        extent += (rows->counts[axis] - 1) * rows->strides[axis];
    }
    *bytes = interval_at(address, extent);
    return rows->counts[0];
}

/* It saturates. */
static uint64_t row_count(const Rows *rows) {
    uint64_t count = 1;
    for (unsigned axis = 1; axis < TENSOR_MAP_RANKS && rows->counts[axis]; axis++)
        count = MIN(count * rows->counts[axis], UINT32_MAX);
    return count;
}

static uint64_t row_offset(const Rows *rows, uint64_t row) {
    uint64_t offset = 0;
    for (uint64_t axis = 1; row; row /= rows->counts[axis++]) offset += row % rows->counts[axis] * rows->strides[axis];
    return offset;
}

static uint32_t shape_of_rows(Machine *machine, const Rows *rows) {
    uint32_t shape;
    if (find_cached_shape(machine, &rows->tag, sizeof *rows, &shape)) return shape;
    Runs runs = {0};
    for (uint64_t row = 0, count = row_count(rows); row < count; row++)
        VEC_PUSH(machine->arena, runs, (Run){(int64_t)row_offset(rows, row), (uint32_t)rows->counts[0], ALL_LANES});
    return cache_shape(machine, &rows->tag, sizeof *rows, &runs);
}

static bool find_box(const TensorMap *map, const int64_t *corner, Rows *rows, Interval *bytes) {
    Reach reaches[TENSOR_MAP_RANKS] = {0};
    for (unsigned axis = 0; axis < map->rank; axis++)
        reaches[axis] = (Reach){corner[axis], corner[axis] + map->box[axis], map->element_strides[axis]};
    return find_rows(map, reaches, rows, bytes);
}

Intervals rows_of_box(Arena *arena, const TensorMap *map, const int64_t *corner, Mode mode) {
    Intervals all = {0};
    Rows rows;
    Interval bytes;
    if (!find_box(map, corner, &rows, &bytes)) return all;
    uint64_t length = touched_bytes(&(Op){.mode = mode}, bytes.start, rows.counts[0]);
    for (uint64_t row = 0, count = row_count(&rows); row < count; row++)
        VEC_PUSH(arena, all, interval_at(bytes.start + row_offset(&rows, row), length));
    return all;
}

uint64_t tensor_extent(const TensorMap *map) {
    uint64_t extent = (uint64_t)size_along(map, 0) * element_bits(map).global / 8;
    for (unsigned axis = 1; axis < map->rank; axis++)
        extent += (uint64_t)(size_along(map, axis) - 1) * map->strides[axis - 1];
    return extent;
}

static void access_box(Step *step, Op access, const TensorMap *map, const int64_t *corner) {
    Rows rows;
    Interval bytes;
    Place place;
    if (!find_box(map, corner, &rows, &bytes) ||
        !check_place(step, STATE_GLOBAL, bytes.start, first_lane(access.lanes), bytes.end - bytes.start, 1, &place))
        return;
    rows.counts[0] = touched_bytes(&access, bytes.start, rows.counts[0]);
    access.access.shape = shape_of_rows(step->machine, &rows);
    record_access(step, access, &place, false);
}

/* Moves a filter to its next pixel: along each axis of the image between the map's corners, and then to the next image.
 */
static void next_pixel(const TensorMap *map, int64_t *base) {
    for (unsigned axis = 1; axis + 1 < map->rank; axis++) {
        base[axis] += map->element_strides[axis];
        if (base[axis] < size_along(map, axis) + map->column.upper[axis - 1]) return;
        base[axis] = map->column.lower[axis - 1];
    }
    base[map->rank - 1] += map->element_strides[map->rank - 1];
}

/* False if the pixel lies outside the tensor. */
static bool find_pixel(const TensorMap *map, const int64_t *base, const int64_t *offsets, uint64_t *distance) {
    *distance = 0;
    for (unsigned axis = 1; axis < map->rank; axis++) {
        int64_t at = base[axis] + offsets[axis];
        if (at < 0 || at >= size_along(map, axis)) return false;
        *distance += (uint64_t)at * map->strides[axis - 1];
    }
    return true;
}

/* Records the pixels of a column that lie inside the tensor [PTX ISA, im2col mode]. `offsets` are by axis. */
static void access_column(Step *step, Op access, const TensorMap *map, const int64_t *corner, const int64_t *offsets) {
    uint64_t bits = element_bits(map).global;
    int64_t first = MAX(corner[0], 0);
    int64_t end = MIN(corner[0] + map->column.channels, size_along(map, 0));
    if (first >= end) return;
    uint64_t address = map->address + (uint64_t)first * bits / 8;
    uint64_t length = (uint64_t)(end - first) * bits / 8;
    int64_t base[TENSOR_MAP_RANKS];
    memcpy(base, corner, sizeof base);
    g_autofree Run *runs = g_new(Run, map->column.pixels);
    size_t count = 0;
    Interval reach = {UINT64_MAX, 0};
    for (uint32_t pixel = 0; pixel < map->column.pixels; pixel++, next_pixel(map, base)) {
        uint64_t distance;
        if (!find_pixel(map, base, offsets, &distance)) continue;
        runs[count++] = (Run){(int64_t)distance, (uint32_t)touched_bytes(&access, address, length), ALL_LANES};
        reach = (Interval){MIN(reach.start, distance), MAX(reach.end, distance + length)};
    }
    Place place;
    if (!count || !check_place(step, STATE_GLOBAL, address + reach.start, first_lane(access.lanes),
                               reach.end - reach.start, 1, &place))
        return;
    for (size_t index = 0; index < count; index++) runs[index].offset -= (int64_t)reach.start;
    access.access.shape = shape_of(step->machine, runs, count);
    record_access(step, access, &place, false);
}

static unsigned coordinate_count(const TensorMap *map, const Corner *corner) {
    return corner->is_of_rows ? 1 + GATHERED_ROWS : map->rank;
}

static unsigned box_count(const Corner *corner) { return corner->is_of_rows ? GATHERED_ROWS : 1; }

static Value coordinate(const Corner *corner, unsigned box, unsigned axis) { return corner->at[axis ? axis + box : 0]; }

static Span coordinate_span(const Terms *terms, Value coordinate) {
    Span span = span_of(terms, coordinate, known(1));
    if (!span_is_within(span, (uint64_t)INT32_MIN, INT32_MAX)) span = (Span){(uint64_t)INT32_MIN, UINT32_MAX, 1};
    return span;
}

/* The rows that some value of the coordinates reaches. */
static bool find_hull(const Terms *terms, const TensorMap *map, const Corner *corner, Rows *rows, Interval *bytes) {
    Reach reaches[TENSOR_MAP_RANKS] = {0};
    for (unsigned axis = 0; axis < map->rank; axis++) {
        Reach *reach = &reaches[axis];
        *reach = (Reach){INT64_MAX, INT64_MIN, 1};
        for (unsigned box = 0; box < box_count(corner); box++) {
            Span span = coordinate_span(terms, coordinate(corner, box, axis));
            reach->first = MIN(reach->first, (int64_t)span.first);
            reach->end = MAX(reach->end, (int64_t)(span.first + span.width) + map->box[axis]);
        }
    }
    return find_rows(map, reaches, rows, bytes);
}

/* Whether a row has one length wherever it begins. */
static bool has_whole_rows(const Terms *terms, const TensorMap *map, Value first) {
    Span span = coordinate_span(terms, first);
    bool is_aligned = (span.first | span.stride) * element_bits(map).global % (8 * CHUNK) == 0;
    return is_aligned && size_along(map, 0) >= map->box[0] && element_bits(map).global % 8 == 0 &&
           span_is_within(span, 0, (uint64_t)size_along(map, 0) - map->box[0]);
}

/* A map may describe more than its buffer has. Only each coordinate by itself then tells whether the copy overruns. */
static bool is_hull_in_bounds(const Step *step, const TensorMap *map, unsigned lane, const Corner *corner) {
    Rows rows;
    Interval bytes;
    Place place;
    return !find_hull(step->terms, map, corner, &rows, &bytes) ||
           (find_place(step, STATE_GLOBAL, bytes.start, lane, &place) &&
            bytes.end - bytes.start <= place.end - place.address);
}

static bool try_each_value(Step *step, Value *coordinate) {
    uint64_t bits;
    if (!concrete(step, truncated(step->terms, *coordinate, 32), "a tensor coordinate", &bits)) return false;
    *coordinate = known((uint64_t)(int32_t)bits);
    return true;
}

bool settle_corner(Step *step, const TensorMap *map, unsigned lane, Corner *corner) {
    unsigned count = coordinate_count(map, corner);
    for (Value *at = corner->at; at < corner->at + count; at++) {
        if (at->term && (stops_drawing_for(step->machine, *at) || !is_usable(step, *at, "a tensor coordinate")))
            return false;
        bool may_stay = !at->term || (!map->im2col && (at > corner->at || has_whole_rows(step->terms, map, *at)));
        if (!may_stay && !try_each_value(step, at)) return false;
        corner->is_unknown |= at->term != 0;
    }
    if (!corner->is_unknown || is_hull_in_bounds(step, map, lane, corner)) return true;
    corner->is_unknown = false;
    for (Value *at = corner->at; at < corner->at + count; at++)
        if (!try_each_value(step, at)) return false;
    return true;
}

static UnknownBox unknown_box(Terms *t, const Op *access, const TensorMap *map, const Corner *corner, unsigned index) {
    uint64_t bits = element_bits(map).global;
    Value column = corner->at[0];
    UnknownBox box = {.side_count = map->rank - 1U};
    if (column.term) {
        box.start = apply_to(t, T_ADD, apply_to(t, T_MUL, column, bits / 8), map->address);
        box.row_bytes = touched_bytes(access, 0, map->box[0] * bits / 8);
    } else {
        int64_t first = MAX((int64_t)column.bits, 0);
        int64_t end = MIN((int64_t)column.bits + map->box[0], size_along(map, 0));
        box.start = known(map->address + (uint64_t)first * bits / 8);
        box.row_bytes = touched_bytes(access, box.start.bits, (uint64_t)(end - first) * bits / 8);
    }
    for (unsigned axis = 1; axis < map->rank; axis++)
        box.sides[axis - 1] =
            (BoxSide){coordinate(corner, index, axis), box_side(map, axis), map->element_strides[axis],
                      (uint64_t)size_along(map, axis), map->strides[axis - 1]};
    return box;
}

/* With many rows, it takes in the bytes between them too. */
static uint32_t shape_of_hull(Machine *machine, const Op *access, Rows rows, Interval bytes) {
    uint64_t extent = bytes.end - bytes.start;
    if (row_count(&rows) <= MOST_HULL_ROWS && extent <= LONGEST_RUN) {
        rows.counts[0] = touched_bytes(access, bytes.start, rows.counts[0]);
        return shape_of_rows(machine, &rows);
    }
    extent = touched_bytes(access, bytes.start, extent);
    g_autofree Run *runs = g_new(Run, extent / LONGEST_RUN + 1);
    size_t count = 0;
    for (uint64_t offset = 0; offset < extent; offset += LONGEST_RUN)
        runs[count++] = (Run){(int64_t)offset, (uint32_t)MIN(extent - offset, LONGEST_RUN), ALL_LANES};
    return shape_of(machine, runs, count);
}

/* The op has all that the copy may touch. If that races, the solver is asked about the rows themselves. */
static void access_unknown_boxes(Step *step, Op access, const TensorMap *map, const Corner *corner) {
    Machine *machine = step->machine;
    Rows rows;
    Interval bytes;
    Place place;
    if (!find_hull(step->terms, map, corner, &rows, &bytes) ||
        !check_place(step, STATE_GLOBAL, bytes.start, first_lane(access.lanes), bytes.end - bytes.start, 1, &place))
        return;
    access.access.shape = shape_of_hull(machine, &access, rows, bytes);
    access.flags |= IS_UNCERTAIN;
    record_access(step, access, &place, false);
    SymbolicAccess *symbolic = &VEC_LAST(machine->extraction->symbolic->accesses);
    for (unsigned index = 0; index < box_count(corner); index++)
        VEC_PUSH(machine->arena, symbolic->boxes, unknown_box(step->terms, &access, map, corner, index));
    for (unsigned axis = 0; axis < coordinate_count(map, corner); axis++)
        symbolic->unbounded |= coordinate_span(step->terms, corner->at[axis]).width >= INT32_MAX;
}

void access_tensor(Step *step, Op access, const TensorMap *map, const Corner *corner, const int64_t *offsets) {
    if (corner->is_unknown) return access_unknown_boxes(step, access, map, corner);
    for (unsigned box = 0; box < box_count(corner); box++) {
        int64_t at[TENSOR_MAP_RANKS] = {0};
        for (unsigned axis = 0; axis < map->rank; axis++) at[axis] = (int64_t)coordinate(corner, box, axis).bits;
        if (map->im2col)
            access_column(step, access, map, at, offsets);
        else
            access_box(step, access, map, at);
    }
}
