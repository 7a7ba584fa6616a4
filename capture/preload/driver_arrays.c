/* The driver's calls that make and describe arrays. */
#include "capture/preload/arrays.h"
#include "capture/preload/driver.h"

/* CUDA_ARRAY_DESCRIPTOR */
typedef struct {
    size_t width, height;
    int format;
    unsigned channels;
} FlatDescriptor;

/* CUDA_ARRAY3D_DESCRIPTOR */
typedef struct {
    Size3 extent;
    int format;
    unsigned channels, flags;
} Descriptor;

/* Each CUarray_format whose channels are plain numbers. */
static const struct {
    int format, kind, bits;
} formats[] = {{0x01, CHANNEL_UNSIGNED, 8}, {0x02, CHANNEL_UNSIGNED, 16}, {0x03, CHANNEL_UNSIGNED, 32},
               {0x08, CHANNEL_SIGNED, 8},   {0x09, CHANNEL_SIGNED, 16},   {0x0a, CHANNEL_SIGNED, 32},
               {0x10, CHANNEL_FLOAT, 16},   {0x20, CHANNEL_FLOAT, 32}};
enum { LAST_PLAIN_FORMAT = 0x20 };

ChannelFormat driver_channel_format(int format, unsigned channels) {
    if (format > LAST_PLAIN_FORMAT) stop_at_missing_call("a CUarray_format that is not of plain numbers");
    ChannelFormat result = {.kind = CHANNEL_NONE};
    for (size_t i = 0; i < LENGTH(formats) && channels <= LENGTH(result.bits); i++) {
        if (formats[i].format != format) continue;
        result.kind = formats[i].kind;
        for (unsigned channel = 0; channel < channels; channel++) result.bits[channel] = formats[i].bits;
    }
    return result;
}

/* False for a format that CUDA refuses. */
static bool find_format(const Descriptor *descriptor, ChannelFormat *format) {
    if (descriptor) *format = driver_channel_format(descriptor->format, descriptor->channels);
    return descriptor && channel_format_size(format);
}

EXPORT CudaError cuArray3DCreate_v2(Array **array, const Descriptor *descriptor) {
    ChannelFormat format;
    if (!find_format(descriptor, &format)) return CUDA_INVALID_VALUE;
    return cudaMalloc3DArray(array, &format, descriptor->extent, descriptor->flags);
}

EXPORT CudaError cuArrayCreate_v2(Array **array, const FlatDescriptor *flat) {
    if (!flat) return CUDA_INVALID_VALUE;
    return cuArray3DCreate_v2(array, &(Descriptor){{flat->width, flat->height, 0}, flat->format, flat->channels, 0});
}

EXPORT CudaError cuMipmappedArrayCreate(MipmappedArray **mipmapped, const Descriptor *descriptor, unsigned levels) {
    ChannelFormat format;
    if (!find_format(descriptor, &format)) return CUDA_INVALID_VALUE;
    return cudaMallocMipmappedArray(mipmapped, &format, descriptor->extent, levels, descriptor->flags);
}

EXPORT CudaError cuArray3DGetDescriptor_v2(Descriptor *descriptor, const void *handle) {
    const Array *array = array_find(handle);
    if (!array) return CUDA_INVALID_HANDLE;
    if (!descriptor) return CUDA_INVALID_VALUE;
    int bits = array->format.bits[0];
    unsigned channels = (unsigned)array->element_size * 8 / (unsigned)bits;
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (formats[i].kind == array->format.kind && formats[i].bits == bits)
            return ANSWER(descriptor, ((Descriptor){array->extent, formats[i].format, channels, array->flags}));
    stop_at_missing_call("a CUarray_format that is not of plain numbers");
}

EXPORT CudaError cuArrayGetDescriptor_v2(FlatDescriptor *flat, const void *handle) {
    Descriptor whole;
    CudaError error = cuArray3DGetDescriptor_v2(&whole, handle);
    if (error) return error;
    if (!flat || whole.extent.z) return CUDA_INVALID_VALUE;
    return ANSWER(flat, ((FlatDescriptor){whole.extent.x, whole.extent.y, whole.format, whole.channels}));
}
