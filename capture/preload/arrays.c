/* The runtime's calls that make, describe and free arrays. */
#include "capture/preload/arrays.h"

#include "base/map.h"
#include "capture/preload/runtime_calls.h"
#include "capture/preload/session.h"

enum { CHANNEL_FIRST_NORMALIZED = 5, CHANNEL_LAST_NORMALIZED = 16 };
enum { ARRAY_GATHER = 8, ARRAY_SPARSE = 0x40, ARRAY_DEFERRED = 0x80, CUBE_FACES = 6 };

typedef enum { HANDLE_UNKNOWN, HANDLE_ARRAY, HANDLE_MIPMAPPED, HANDLE_FREED } HandleKind;
static Map handles; /* to a HandleKind */

static HandleKind kind_of(const void *handle) { return map_get(&handles, KEY((uintptr_t)handle)); }
static void set_kind(const void *handle, HandleKind kind) {
    *map_slot(session()->arena, &handles, KEY((uintptr_t)handle)) = kind;
}

/* A real runtime would follow a stale handle into freed memory, so a program that ignores the error is still wrong. */
static void *find(const void *handle, HandleKind kind) {
    LOCK_SESSION;
    if (kind_of(handle) == HANDLE_FREED) session_tell(EVENT_PROBLEM, "a CUDA array is used after it was freed");
    return kind_of(handle) == kind ? (void *)handle : NULL;
}

Array *array_find(const void *handle) { return find(handle, HANDLE_ARRAY); }
MipmappedArray *mipmapped_array_find(const void *handle) { return find(handle, HANDLE_MIPMAPPED); }

EXPORT ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
    return (ChannelFormat){{x, y, z, w}, kind};
}

size_t channel_format_size(const ChannelFormat *format) {
    bool is_normalized = format->kind >= CHANNEL_FIRST_NORMALIZED && format->kind <= CHANNEL_LAST_NORMALIZED;
    if (format->kind > CHANNEL_NONE && !is_normalized) stop_at_missing_call("a compressed, packed or planar format");
    int bits = format->bits[0];
    if (format->kind < 0 || format->kind == CHANNEL_NONE) return 0;
    if (bits != 16 && bits != 32 && (bits != 8 || format->kind == CHANNEL_FLOAT)) return 0;
    size_t channels = 1;
    while (channels < LENGTH(format->bits) && format->bits[channels] == bits) channels++;
    for (size_t unused = channels; unused < LENGTH(format->bits); unused++)
        if (format->bits[unused]) return 0;
    return channels == 3 ? 0 : channels * (size_t)bits / 8;
}

static bool is_within(Size3 extent, size_t x, size_t y, size_t z) {
    return extent.x <= x && extent.y <= y && extent.z <= z;
}

/* [CUDA Runtime API, cudaMalloc3DArray] */
static bool is_valid_shape(Size3 extent, unsigned flags) {
    bool is_flat = extent.y && !extent.z && !(flags & (ARRAY_LAYERED | ARRAY_CUBEMAP));
    if (!extent.x || (flags & ARRAY_GATHER && !is_flat)) return false;
    if (flags & ARRAY_CUBEMAP) {
        size_t most_faces = flags & ARRAY_LAYERED ? ARRAY_MOST_LAYERS * CUBE_FACES : CUBE_FACES;
        return extent.x == extent.y && extent.z && extent.z % CUBE_FACES == 0 &&
               is_within(extent, ARRAY_LAYER_SIDE, ARRAY_LAYER_SIDE, most_faces);
    }
    if (flags & ARRAY_LAYERED)
        return extent.z && is_within(extent, ARRAY_LAYER_SIDE, ARRAY_LAYER_SIDE, ARRAY_MOST_LAYERS);
    if (extent.z) return extent.y && is_within(extent, ARRAY_3D_SIDE, ARRAY_3D_SIDE, ARRAY_3D_SIDE);
    return is_within(extent, ARRAY_WIDTH, ARRAY_HEIGHT, 0);
}

EXPORT CudaError cudaMalloc3DArray(Array **array, const ChannelFormat *format, Size3 extent, unsigned flags) {
    LOCK_SESSION;
    if (!array || !format) return cuda_fail(CUDA_INVALID_VALUE);
    if (flags & (ARRAY_SPARSE | ARRAY_DEFERRED)) stop_at_missing_call("an array whose memory is mapped later");
    size_t element_size = channel_format_size(format);
    if (!element_size) return cuda_fail(CUDA_INVALID_CHANNEL_FORMAT);
    if (!is_valid_shape(extent, flags)) return cuda_fail(CUDA_INVALID_VALUE);
    Size3 size = {extent.x * element_size, MAX(extent.y, 1), MAX(extent.z, 1)};
    void *bytes;
    CudaError error = cudaMalloc(&bytes, size.x * size.y * size.z);
    if (error) return error;
    *array = NEW(session()->arena, Array);
    **array = (Array){*format, extent, flags, element_size, size, .memory = memory_near((uintptr_t)bytes)};
    set_kind(*array, HANDLE_ARRAY);
    return CUDA_OK;
}

EXPORT CudaError cudaMallocArray(Array **array, const ChannelFormat *format, size_t width, size_t height,
                                 unsigned flags) {
    return cudaMalloc3DArray(array, format, (Size3){width, height, 0}, flags);
}

static void release(Array *array) {
    cudaFree(array->memory->bytes);
    array->memory = NULL;
    set_kind(array, HANDLE_FREED);
}

EXPORT CudaError cudaFreeArray(void *handle) {
    LOCK_SESSION;
    if (!handle) return CUDA_OK;
    Array *array = array_find(handle);
    if (!array || array->is_level) return cuda_fail(CUDA_INVALID_VALUE);
    release(array);
    return CUDA_OK;
}

static size_t halved(size_t length) { return length > 1 ? length / 2 : length; }

/* Layers and faces keep their number, and the last level has one element [CUDA Runtime API, cudaMallocMipmappedArray].
 */
EXPORT CudaError cudaMallocMipmappedArray(MipmappedArray **mipmapped, const ChannelFormat *format, Size3 extent,
                                          unsigned levels, unsigned flags) {
    LOCK_SESSION;
    if (!mipmapped) return cuda_fail(CUDA_INVALID_VALUE);
    bool has_depth = !(flags & (ARRAY_LAYERED | ARRAY_CUBEMAP));
    unsigned most = g_bit_storage(MAX(MAX(extent.x, extent.y), has_depth ? extent.z : 0));
    MipmappedArray made = {0};
    for (; made.level_count < CLAMP(levels, 1, most); made.level_count++) {
        CudaError error = cudaMalloc3DArray(&made.levels[made.level_count], format, extent, flags);
        while (error && made.level_count) release(made.levels[--made.level_count]);
        if (error) return error;
        made.levels[made.level_count]->is_level = true;
        extent = (Size3){halved(extent.x), halved(extent.y), has_depth ? halved(extent.z) : extent.z};
    }
    *mipmapped = arena_copy(session()->arena, &made, sizeof made);
    set_kind(*mipmapped, HANDLE_MIPMAPPED);
    return CUDA_OK;
}

EXPORT CudaError cudaGetMipmappedArrayLevel(Array **array, const void *handle, unsigned level) {
    const MipmappedArray *mipmapped = mipmapped_array_find(handle);
    if (!mipmapped) return cuda_fail(CUDA_INVALID_HANDLE);
    if (!array || level >= mipmapped->level_count) return cuda_fail(CUDA_INVALID_VALUE);
    *array = mipmapped->levels[level];
    return CUDA_OK;
}

EXPORT CudaError cudaFreeMipmappedArray(void *handle) {
    LOCK_SESSION;
    if (!handle) return CUDA_OK;
    const MipmappedArray *mipmapped = mipmapped_array_find(handle);
    if (!mipmapped) return cuda_fail(CUDA_INVALID_VALUE);
    for (unsigned level = 0; level < mipmapped->level_count; level++) release(mipmapped->levels[level]);
    set_kind(handle, HANDLE_FREED);
    return CUDA_OK;
}

EXPORT CudaError cudaArrayGetInfo(ChannelFormat *format, Size3 *extent, unsigned *flags, const void *handle) {
    const Array *array = array_find(handle);
    if (!array) return cuda_fail(CUDA_INVALID_HANDLE);
    if (format) *format = array->format;
    if (extent) *extent = array->extent;
    if (flags) *flags = array->flags;
    return CUDA_OK;
}

EXPORT CudaError cudaGetChannelDesc(ChannelFormat *format, const void *handle) {
    return format ? cudaArrayGetInfo(format, NULL, NULL, handle) : cuda_fail(CUDA_INVALID_VALUE);
}

static bool fits(size_t start, size_t length, size_t room) { return start <= room && length <= room - start; }

CudaError array_box(const void *handle, Size3 corner, Size3 size, Pitched *box) {
    LOCK_SESSION;
    const Array *array = array_find(handle);
    if (!array) return CUDA_INVALID_HANDLE;
    Size3 room = array->size;
    if (!fits(corner.x, size.x, room.x) || !fits(corner.y, size.y, room.y) || !fits(corner.z, size.z, room.z))
        return CUDA_INVALID_VALUE;
    *box =
        (Pitched){array->memory->bytes + (corner.z * room.y + corner.y) * room.x + corner.x, room.x, room.x * room.y};
    return CUDA_OK;
}

CudaError array_run(const void *handle, Size3 corner, size_t size, Pitched *run) {
    CudaError error = array_box(handle, corner, (Size3){0}, run);
    if (error) return error;
    return fits(corner.y * run->row_pitch + corner.x, size, run->slice_pitch) ? CUDA_OK : CUDA_INVALID_VALUE;
}
