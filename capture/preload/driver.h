/* What the files of the driver's calls share. A CUdeviceptr is passed as a pointer is, and is declared as one here.
 * A CUfunction and a CUkernel are both what modules_kernel takes. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_DRIVER_H
#define WARPSPIN_CAPTURE_PRELOAD_DRIVER_H
#include "capture/preload/issue.h"
#include "capture/preload/runtime_calls.h"
#include "capture/preload/session.h"

/* Errors that only the driver's calls return. */
#define DRIVER_INVALID_IMAGE ((CudaError)200)
#define DRIVER_INVALID_CONTEXT ((CudaError)201)
#define DRIVER_FILE_NOT_FOUND ((CudaError)301)
#define DRIVER_NOT_FOUND ((CudaError)500)

/* Defines a call that has a parameter `stream`, and its twin for per-thread default streams. */
#define CALL_ON_STREAM(name, parameters, result)                                                                       \
    EXPORT CudaError name parameters { return result; }                                                                \
    EXPORT CudaError name##_ptsz parameters {                                                                          \
        stream = per_thread(stream);                                                                                   \
        return result;                                                                                                 \
    }

/* Stores the answer to a query. */
#define ANSWER(into, value) (*(into) = (value), CUDA_OK)

typedef struct Context Context;
Context *primary_context(int device);
CudaError cuCtxGetCurrent(Context **context);

/* The parameters of a launch come one by one in `separate`, or as one buffer that the list `extra` describes.
 * False if they are missing. */
bool driver_arguments(Arena *arena, const Kernel *kernel, void **separate, void **extra, void ***arguments);

/* CUDA_MEMCPY3D */
typedef struct {
    size_t x, y, z, level;
    int memory_type;
    void *on_host, *on_device, *array, *context;
    size_t pitch, height;
} DriverCopySide;

typedef struct {
    DriverCopySide from, to;
    size_t width, height, depth;
} DriverCopy;

Copy driver_copy(const DriverCopy *copy);

#endif
