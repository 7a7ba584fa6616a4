/* What we need of the CUDA runtime's binary interface, so that the library builds without the toolkit.
 * CUDA 12 and 13 agree on all of it. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_API_H
#define WARPSPIN_CAPTURE_PRELOAD_API_H
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
/* Exports `name` under a second name too. */
#define ALIAS(name, other) EXPORT extern __typeof__(name) other __attribute__((alias(#name)))

/* The runtime and the driver number these alike, as far as both have them. */
typedef enum {
    CUDA_OK = 0,
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_INVALID_CONFIGURATION = 9,
    CUDA_INVALID_PITCH = 12,
    CUDA_INVALID_SYMBOL = 13,
    CUDA_INVALID_CHANNEL_FORMAT = 20,
    CUDA_MISSING_CONFIGURATION = 52,
    CUDA_INVALID_FUNCTION = 98,
    CUDA_INVALID_DEVICE = 101,
    CUDA_NO_KERNEL_IMAGE = 209,
    CUDA_INVALID_HANDLE = 400,
    CUDA_ILLEGAL_STATE = 401,
    CUDA_NOT_READY = 600,
    CUDA_OUT_OF_RESOURCES = 701,
    CUDA_PEER_ALREADY_ENABLED = 704,
    CUDA_PEER_NOT_ENABLED = 705,
    CUDA_ALREADY_REGISTERED = 712,
    CUDA_NOT_REGISTERED = 713,
    CUDA_COOPERATIVE_TOO_LARGE = 720,
    CUDA_CAPTURE_UNSUPPORTED = 900,
    CUDA_CAPTURE_INVALIDATED = 901,
    CUDA_CAPTURE_MERGE = 902,
    CUDA_CAPTURE_UNMATCHED = 903,
    CUDA_CAPTURE_UNJOINED = 904,
    CUDA_CAPTURE_ISOLATION = 905,
    CUDA_CAPTURE_IMPLICIT = 906,
    CUDA_CAPTURED_EVENT = 907,
    CUDA_GRAPH_UPDATE_FAILED = 910,
    CUDA_INVALID_CLUSTER_SIZE = 912,
} CudaError;

enum { PRETENDED_CUDA_VERSION = 13000 };
#define PRETENDED_MEMORY ((size_t)80 << 30)

/* The limits of arrays and textures, in elements [CUDA Programming Guide, Technical Specifications]. */
enum { ARRAY_WIDTH = 131072, ARRAY_HEIGHT = 65536, ARRAY_3D_SIDE = 16384 };
enum { ARRAY_LAYER_SIDE = 32768, ARRAY_MOST_LAYERS = 2048, ARRAY_MOST_CUBEMAPS = 2046 };
enum { TEXTURE_LINEAR_WIDTH = 1 << 28, TEXTURE_PITCHED_HEIGHT = 65000 };
/* In bytes. */
enum { TEXTURE_ALIGNMENT = 512, TEXTURE_PITCH_ALIGNMENT = 32, TEXTURE_PITCH = 2097120 };

typedef struct {
    unsigned x, y, z;
} Dim3;

/* Returns `error`, and keeps it for cudaGetLastError. */
CudaError cuda_fail(CudaError error);
const char *cudaGetErrorString(CudaError error);

#endif
