/* The 128 bytes that stand for a CUtensorMap. They describe themselves, so copies and patches keep their meaning. */
#ifndef WARPSPIN_LAUNCH_TENSOR_MAP_H
#define WARPSPIN_LAUNCH_TENSOR_MAP_H
#include <stdint.h>

enum { TENSOR_MAP_RANKS = 5 };
#define TENSOR_MAP_MAGIC UINT64_C(0x3170616d74707377)

/* type, interleave, swizzle and fill hold the values of the driver's CUtensorMap* enumerations. */
typedef struct {
    uint64_t address;
    uint64_t scribbled; /* never read: CUTLASS clears a bit here */
    uint64_t magic;
    uint64_t strides[TENSOR_MAP_RANKS - 1]; /* bytes, of dimensions 1 and up */
    uint32_t sizes[TENSOR_MAP_RANKS];       /* elements; 0 stands for 2^32 */
    union {
        uint32_t box[TENSOR_MAP_RANKS];
        /* Of an im2col map. A copy takes `channels` of each of `pixels` pixels. With none, the map is not known. */
        struct {
            uint32_t channels, pixels;
            /* By axis from 1: how far the pixels at which a filter may stand reach past each end of the image. */
            int16_t lower[TENSOR_MAP_RANKS - 2], upper[TENSOR_MAP_RANKS - 2];
        } column;
    };
    uint32_t element_strides[TENSOR_MAP_RANKS];
    uint8_t rank, type, interleave, swizzle, fill;
    uint8_t im2col;    /* 1 if encoded for an im2col mode */
    uint8_t atomicity; /* 1 + what tensormap.replace has set, which overrides that of `swizzle`; or 0 */
    uint8_t unused[5];
} TensorMap;

_Static_assert(sizeof(TensorMap) == 128, "a tensor map is 128 bytes");

/* Names for the values of type, interleave, swizzle and fill. NULL ends each list. */
extern const char *const tensor_map_types[], *const tensor_map_interleaves[], *const tensor_map_swizzles[],
                                                                                  *const tensor_map_fills[];

/* The rule of cuTensorMapEncodeTiled or cuTensorMapEncodeIm2col that the map breaks, or NULL. */
const char *tensor_map_fault(const TensorMap *map);

#endif
