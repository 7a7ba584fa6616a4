/* The side of a tensor copy that lies in global memory. */
#ifndef WARPSPIN_EXTRACT_INSTRUCTIONS_BOXES_H
#define WARPSPIN_EXTRACT_INSTRUCTIONS_BOXES_H
#include "extract/machine/machine.h"
#include "launch/tensor_map.h"

enum { GATHERED_ROWS = 4, ELEMENT_TYPES = 16 };

typedef struct {
    uint8_t global, shared;
} ElementBits;

/* A copy's coordinates, extended to 64 bits. */
typedef struct {
    Value at[TENSOR_MAP_RANKS];
    bool is_of_rows; /* gather4 and scatter4: a column, and four rows */
    bool is_unknown; /* settle_corner has left some so */
} Corner;

ElementBits element_bits(const TensorMap *map);

/* How many elements of the box are copied along an axis. */
static inline uint64_t box_side(const TensorMap *map, unsigned axis) {
    return (map->box[axis] + map->element_strides[axis] - 1) / map->element_strides[axis];
}

/* From the tensor's first byte to its last. */
uint64_t tensor_extent(const TensorMap *map);
/* The part of a tiled box that lies inside the tensor. */
Intervals rows_of_box(Arena *arena, const TensorMap *map, const int64_t *corner, Mode mode);

/* Makes scenarios of the unknown coordinates that cannot stay unknown. False if the warp has stopped. */
bool settle_corner(Step *step, const TensorMap *map, unsigned lane, Corner *corner);
/* Records what lies inside the tensor. The `offsets` of an im2col copy are by axis. */
void access_tensor(Step *step, Op access, const TensorMap *map, const Corner *corner, const int64_t *offsets);

#endif
