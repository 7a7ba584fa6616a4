/* CUDA arrays, which both APIs share. Each is an allocation whose rows and slices follow each other with no gap. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_ARRAYS_H
#define WARPSPIN_CAPTURE_PRELOAD_ARRAYS_H
#include "capture/preload/copies.h"
#include "launch/texture_object.h"

/* cudaChannelFormatDesc */
typedef struct {
    int bits[4];
    int kind;
} ChannelFormat;

/* cudaChannelFormatKind */
enum { CHANNEL_SIGNED, CHANNEL_UNSIGNED, CHANNEL_FLOAT, CHANNEL_NONE };
/* Both APIs number these flags alike. */
enum { ARRAY_LAYERED = 1, ARRAY_FOR_SURFACES = 2, ARRAY_CUBEMAP = 4 };

typedef struct {
    ChannelFormat format;
    Size3 extent; /* in elements, as the program gave it: 0 for a dimension that it lacks */
    unsigned flags;
    size_t element_size;
    Size3 size;         /* bytes, rows and slices */
    Allocation *memory; /* NULL once it is freed */
    bool is_level;      /* of a mipmapped array, with which it is freed */
} Array;

typedef struct {
    Array *levels[MOST_MIPMAP_LEVELS];
    unsigned level_count;
} MipmappedArray;

/* The bytes of one element; 0 for a format that CUDA refuses. It does not return for one that capture lacks. */
size_t channel_format_size(const ChannelFormat *format);

/* NULL unless the handle is of that kind, and not freed. */
Array *array_find(const void *handle);
MipmappedArray *mipmapped_array_find(const void *handle);

/* Where a box lies in an array; `corner.x` and `size.x` count bytes. */
CudaError array_box(const void *handle, Size3 corner, Size3 size, Pitched *box);
/* Likewise for bytes that go on from each row to the next, in the first slice. */
CudaError array_run(const void *handle, Size3 corner, size_t size, Pitched *run);

CudaError cudaMalloc3DArray(Array **array, const ChannelFormat *format, Size3 extent, unsigned flags);
CudaError cudaMallocMipmappedArray(MipmappedArray **mipmapped, const ChannelFormat *format, Size3 extent,
                                   unsigned levels, unsigned flags);

/* From a CUarray_format and a number of channels. */
ChannelFormat driver_channel_format(int format, unsigned channels);

#endif
