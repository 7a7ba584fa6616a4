/* The names of a tensor map's choices, and what makes a map valid. */
#include "launch/tensor_map.h"

#include "base/vec.h"
#include <stdbool.h>

const char *const tensor_map_types[] = {"u8",       "u16",       "u32",        "s32",        "u64",     "s64",
                                        "f16",      "f32",       "f64",        "bf16",       "f32-ftz", "tf32",
                                        "tf32-ftz", "u4-align8", "u4-align16", "u6-align16", NULL};
const char *const tensor_map_interleaves[] = {"none", "16B", "32B", NULL};
const char *const tensor_map_swizzles[] = {
    "none", "32B", "64B", "128B", "128B-atom-32B", "128B-atom-32B-flip-8B", "128B-atom-64B", NULL};
const char *const tensor_map_fills[] = {"zero", "nan", NULL};

enum { TYPE_F16 = 6, TYPE_U4_ALIGN8 = 13, TYPE_U4_ALIGN16, TYPE_U6_ALIGN16 };
enum { INTERLEAVE_32B = 2 };
enum { SWIZZLE_32B = 1, SWIZZLE_64B, SWIZZLE_128B, SWIZZLE_ATOM_32B, SWIZZLE_FLIP_8B, SWIZZLE_ATOM_64B };

/* In shared memory, where the two padded types take a byte each. */
static const uint8_t element_bits[] = {8, 16, 32, 32, 64, 64, 16, 32, 64, 16, 32, 32, 32, 4, 8, 8};

static bool is_padded(const TensorMap *map) { return map->type >= TYPE_U4_ALIGN16; }

static const char *packing_fault(const TensorMap *map) {
    if (map->type == TYPE_U4_ALIGN8 && map->sizes[0] % 2) return "the first size must be even for 4-bit elements";
    if (!is_padded(map)) return NULL;
    if (map->sizes[0] % 128) return "the first size must be a multiple of 128 for padded elements";
    if (map->box[0] != 128 && !map->im2col) return "the box must be 128 padded elements wide";
    if (map->type == TYPE_U6_ALIGN16 && map->interleave) return "6-bit elements cannot be interleaved";
    bool allowed = !map->swizzle || map->swizzle == SWIZZLE_128B || map->swizzle == SWIZZLE_ATOM_32B ||
                   (map->swizzle == SWIZZLE_ATOM_64B && map->type == TYPE_U6_ALIGN16);
    return allowed ? NULL : "padded elements do not allow this swizzle";
}

static const char *column_fault(const TensorMap *map) {
    static const int corner_limits[] = {[3] = 32768, [4] = 128, [5] = 16};
    if (map->rank < 3) return "an im2col map needs a rank of 3 or more";
    if (map->column.channels < 1 || map->column.channels > 256) return "the channels must be from 1 to 256";
    if (map->column.pixels < 1 || map->column.pixels > 1024) return "the pixels must be from 1 to 1024";
    int limit = corner_limits[map->rank];
    for (unsigned axis = 1; axis + 1 < map->rank; axis++) {
        int lower = map->column.lower[axis - 1];
        int upper = map->column.upper[axis - 1];
        if (lower < -limit || lower >= limit || upper < -limit || upper >= limit)
            return "a corner must fit in 16, 8 or 5 bits, for a rank of 3, 4 or 5";
        if (map->sizes[axis] && (int64_t)map->sizes[axis] + upper <= lower)
            return "the corners leave no pixel between them";
    }
    return NULL;
}

static const char *box_fault(const TensorMap *map) {
    for (unsigned axis = 0; axis < map->rank; axis++) {
        if (!map->im2col && (map->box[axis] < 1 || map->box[axis] > 256))
            return "each side of the box must be from 1 to 256";
        if (map->element_strides[axis] < 1 || map->element_strides[axis] > 8)
            return "each element stride must be from 1 to 8";
    }
    if (map->interleave) return NULL;
    unsigned row_bits = map->box[0] * element_bits[map->type];
    unsigned span = 128;
    if (map->swizzle == SWIZZLE_32B) span = 32;
    if (map->swizzle == SWIZZLE_64B) span = 64;
    if (row_bits % 128) return "a row of the box must be a multiple of 16 bytes";
    return map->swizzle && row_bits > 8 * span ? "a row of the box must not be wider than the swizzle" : NULL;
}

const char *tensor_map_fault(const TensorMap *map) {
    if (map->type >= LENGTH(element_bits) || map->interleave >= LENGTH(tensor_map_interleaves) - 1 ||
        map->swizzle >= LENGTH(tensor_map_swizzles) - 1 || map->fill >= LENGTH(tensor_map_fills) - 1)
        return "the type, interleave, swizzle or fill is not a known one";
    if (map->rank < 1 || map->rank > TENSOR_MAP_RANKS) return "the rank must be from 1 to 5";
    if (map->interleave && map->rank < 3) return "an interleaved tensor needs a rank of 3 or more";
    if (map->interleave == INTERLEAVE_32B && map->swizzle != SWIZZLE_32B) return "interleave 32B needs swizzle 32B";
    if (map->fill && (map->type < TYPE_F16 || map->type >= TYPE_U4_ALIGN8)) return "only floats can be filled with NaN";
    bool wide = map->interleave == INTERLEAVE_32B || is_padded(map);
    uint64_t alignment = wide ? 32 : 16;
    if (map->address % alignment)
        return wide ? "the address must be a multiple of 32" : "the address must be a multiple of 16";
    for (unsigned axis = 1; axis < map->rank; axis++) {
        if (map->strides[axis - 1] >> 40) return "each stride must be below 2^40";
        if (map->strides[axis - 1] % alignment)
            return wide ? "each stride must be a multiple of 32" : "each stride must be a multiple of 16";
    }
    const char *fault = packing_fault(map);
    if (fault || (map->im2col && !map->column.channels && !map->column.pixels)) return fault;
    if (map->im2col) fault = column_fault(map);
    return fault ? fault : box_fault(map);
}
