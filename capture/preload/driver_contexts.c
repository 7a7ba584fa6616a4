/* The driver's devices and contexts. A context only names its device: making it current is cudaSetDevice. */
#include "capture/preload/driver.h"
#include <stdio.h>

enum { DEEPEST_STACK = 256, UUID_BYTES = 16, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };
enum { CONTEXT_API_VERSION = 3020, CONTEXT_LIMITS = 16 };

struct Context {
    int device;
    unsigned flags;
    unsigned users; /* how often it is retained; 1 for one that was created, until it is destroyed */
    size_t limits[CONTEXT_LIMITS];
};

static GPtrArray *contexts;
static Context *primaries[MOST_DEVICES];

/* A thread starts with the primary context, as it has after its first call of the runtime. */
static _Thread_local struct {
    Context *at[DEEPEST_STACK];
    unsigned depth;
    bool is_started;
} stack;

static bool is_device(int device) {
    int count;
    return cudaGetDeviceCount(&count) == CUDA_OK && device >= 0 && device < MIN(count, MOST_DEVICES);
}

static bool is_context(const Context *context) { return contexts && g_ptr_array_find(contexts, context, NULL); }

static Context *new_context(int device) {
    Context *context = NEW(session()->arena, Context);
    context->device = device;
    if (!contexts) contexts = g_ptr_array_new();
    g_ptr_array_add(contexts, context);
    return context;
}

Context *primary_context(int device) {
    LOCK_SESSION;
    if (!primaries[device]) primaries[device] = new_context(device);
    return primaries[device];
}

/* NULL if the thread has none. cudaSetDevice replaces the top of the stack with a primary context. */
static Context *current(void) {
    int device;
    cudaGetDevice(&device);
    if (!stack.is_started) stack.at[stack.depth++] = primary_context(device);
    stack.is_started = true;
    if (!stack.depth) return NULL;
    Context **top = &stack.at[stack.depth - 1];
    if ((*top)->device != device) *top = primary_context(device);
    return *top;
}

/* Each context has a default stream of its own, so taking two for one would invent order between them. */
static void add_user(Context *context) {
    for (unsigned i = 0; i < contexts->len; i++) {
        const Context *other = contexts->pdata[i];
        if (other != context && other->users && other->device == context->device)
            session_tell(EVENT_PROBLEM,
                         "device %d has two contexts at once, and capture does not keep their work apart",
                         context->device);
    }
    context->users++;
}

EXPORT CudaError cuDeviceGet(int *device, int ordinal) {
    return is_device(ordinal) ? ANSWER(device, ordinal) : CUDA_INVALID_DEVICE;
}

EXPORT CudaError cuDeviceGetName(char *name, int size, int device) {
    LOCK_SESSION;
    if (!is_device(device)) return CUDA_INVALID_DEVICE;
    if (size <= 0) return CUDA_INVALID_VALUE;
    snprintf(name, (size_t)size, "warpspin sm_%u", pretended_device()->arch);
    return CUDA_OK;
}

EXPORT CudaError cuDeviceGetUuid(uint8_t *uuid, int device) {
    if (!is_device(device)) return CUDA_INVALID_DEVICE;
    memset(uuid, 0, UUID_BYTES);
    uuid[UUID_BYTES - 1] = (uint8_t)(device + 1);
    return CUDA_OK;
}
ALIAS(cuDeviceGetUuid, cuDeviceGetUuid_v2);

EXPORT CudaError cuDeviceTotalMem_v2(size_t *bytes, int device) {
    return is_device(device) ? ANSWER(bytes, PRETENDED_MEMORY) : CUDA_INVALID_DEVICE;
}

EXPORT CudaError cuDeviceComputeCapability(int *major, int *minor, int device) {
    CudaError error = cudaDeviceGetAttribute(major, ATTRIBUTE_MAJOR, device);
    return error ? error : cudaDeviceGetAttribute(minor, ATTRIBUTE_MINOR, device);
}

EXPORT CudaError cuDevicePrimaryCtxRetain(Context **context, int device) {
    LOCK_SESSION;
    if (!is_device(device)) return CUDA_INVALID_DEVICE;
    *context = primary_context(device);
    add_user(*context);
    return CUDA_OK;
}

EXPORT CudaError cuDevicePrimaryCtxRelease(int device) {
    LOCK_SESSION;
    if (!is_device(device)) return CUDA_INVALID_DEVICE;
    Context *context = primary_context(device);
    if (!context->users) return DRIVER_INVALID_CONTEXT;
    context->users--;
    return CUDA_OK;
}
ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);

EXPORT CudaError cuDevicePrimaryCtxSetFlags(int device, unsigned flags) {
    return is_device(device) ? ANSWER(&primary_context(device)->flags, flags) : CUDA_INVALID_DEVICE;
}
ALIAS(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2);

EXPORT CudaError cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    if (!is_device(device)) return CUDA_INVALID_DEVICE;
    *flags = primary_context(device)->flags;
    return ANSWER(is_active, 1);
}

static CudaError synchronize(int device) {
    int before;
    cudaGetDevice(&before);
    cudaSetDevice(device);
    CudaError error = cudaDeviceSynchronize();
    cudaSetDevice(before);
    return error;
}

EXPORT CudaError cuDevicePrimaryCtxReset(int device) {
    return is_device(device) ? synchronize(device) : CUDA_INVALID_DEVICE;
}
ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);

EXPORT CudaError cuCtxPushCurrent_v2(Context *context) {
    LOCK_SESSION;
    if (!is_context(context)) return DRIVER_INVALID_CONTEXT;
    current();
    if (stack.depth == DEEPEST_STACK) return CUDA_OUT_OF_MEMORY;
    stack.at[stack.depth++] = context;
    return cudaSetDevice(context->device);
}
ALIAS(cuCtxPushCurrent_v2, cuCtxPushCurrent);

EXPORT CudaError cuCtxPopCurrent_v2(Context **popped) {
    LOCK_SESSION;
    Context *context = current();
    if (popped) *popped = context;
    if (!context) return DRIVER_INVALID_CONTEXT;
    stack.depth--;
    return stack.depth ? cudaSetDevice(stack.at[stack.depth - 1]->device) : CUDA_OK;
}
ALIAS(cuCtxPopCurrent_v2, cuCtxPopCurrent);

EXPORT CudaError cuCtxSetCurrent(Context *context) {
    LOCK_SESSION;
    if (context && !is_context(context)) return DRIVER_INVALID_CONTEXT;
    if (current()) cuCtxPopCurrent_v2(NULL);
    return context ? cuCtxPushCurrent_v2(context) : CUDA_OK;
}

EXPORT CudaError cuCtxGetCurrent(Context **context) {
    LOCK_SESSION;
    return ANSWER(context, current());
}

EXPORT CudaError cuCtxCreate_v2(Context **context, unsigned flags, int device) {
    LOCK_SESSION;
    if (!is_device(device)) return CUDA_INVALID_DEVICE;
    *context = new_context(device);
    (*context)->flags = flags;
    add_user(*context);
    return cuCtxPushCurrent_v2(*context);
}

/* An affinity limits the SMs of a context, and with them what fits at once. */
EXPORT CudaError cuCtxCreate_v3(Context **context, const void *affinities, int count, unsigned flags, int device) {
    if (affinities && count) stop_at_missing_call("cuCtxCreate with an execution affinity");
    return cuCtxCreate_v2(context, flags, device);
}

/* The start of CUctxCreateParams */
typedef struct {
    const void *affinities;
    int count;
} ContextParameters;

EXPORT CudaError cuCtxCreate_v4(Context **context, const ContextParameters *parameters, unsigned flags, int device) {
    if (!parameters) return cuCtxCreate_v2(context, flags, device);
    return cuCtxCreate_v3(context, parameters->affinities, parameters->count, flags, device);
}

EXPORT CudaError cuCtxDestroy_v2(Context *context) {
    LOCK_SESSION;
    if (!is_context(context) || !context->users || context == primaries[context->device]) return DRIVER_INVALID_CONTEXT;
    context->users = 0;
    if (context == current()) cuCtxPopCurrent_v2(NULL);
    return synchronize(context->device);
}
ALIAS(cuCtxDestroy_v2, cuCtxDestroy);
ALIAS(cuCtxDestroy_v2, cuCtxDetach);

/* numba-cuda 0.5 takes any _v2 for the same call, and so passes garbage for the context that CUDA 13 added. */
static int device_of(const Context *context) {
    LOCK_SESSION;
    if (is_context(context)) return context->device;
    int device;
    cudaGetDevice(&device);
    return device;
}

EXPORT CudaError cuCtxGetDevice(int *device) { return cudaGetDevice(device); }
EXPORT CudaError cuCtxGetDevice_v2(int *device, const Context *context) { return ANSWER(device, device_of(context)); }
EXPORT CudaError cuCtxSynchronize(void) { return cudaDeviceSynchronize(); }
EXPORT CudaError cuCtxSynchronize_v2(const Context *context) { return synchronize(device_of(context)); }

EXPORT CudaError cuCtxEnablePeerAccess(const Context *peer) { return cudaDeviceEnablePeerAccess(device_of(peer)); }
EXPORT CudaError cuCtxDisablePeerAccess(const Context *peer) { return cudaDeviceDisablePeerAccess(device_of(peer)); }

EXPORT CudaError cuCtxGetId(const Context *context, uint64_t *id) {
    LOCK_SESSION;
    unsigned index;
    const Context *asked = context ? context : current();
    return asked && g_ptr_array_find(contexts, asked, &index) ? ANSWER(id, index + 1) : DRIVER_INVALID_CONTEXT;
}

EXPORT CudaError cuCtxGetApiVersion(const Context *context, unsigned *version) {
    (void)context;
    return ANSWER(version, CONTEXT_API_VERSION);
}

EXPORT CudaError cuCtxGetFlags(unsigned *flags) {
    LOCK_SESSION;
    return current() ? ANSWER(flags, current()->flags) : DRIVER_INVALID_CONTEXT;
}

/* Limits size the stack, the heap and printf's buffer. They are only kept, for the program to read back. */
EXPORT CudaError cuCtxSetLimit(unsigned limit, size_t value) {
    LOCK_SESSION;
    if (!current()) return DRIVER_INVALID_CONTEXT;
    return limit < CONTEXT_LIMITS ? ANSWER(&current()->limits[limit], value) : CUDA_INVALID_VALUE;
}

EXPORT CudaError cuCtxGetLimit(size_t *value, unsigned limit) {
    static const size_t defaults[CONTEXT_LIMITS] = {1 << 10, 1 << 20, 8 << 20}; /* stack, printf and heap */
    LOCK_SESSION;
    if (!current()) return DRIVER_INVALID_CONTEXT;
    if (limit >= CONTEXT_LIMITS) return CUDA_INVALID_VALUE;
    return ANSWER(value, current()->limits[limit] ? current()->limits[limit] : defaults[limit]);
}

/* These give hints, and change no order. */
EXPORT CudaError cuCtxSetCacheConfig(void) { return CUDA_OK; }
ALIAS(cuCtxSetCacheConfig, cuCtxSetSharedMemConfig);
ALIAS(cuCtxSetCacheConfig, cuCtxResetPersistingL2Cache);
ALIAS(cuCtxSetCacheConfig, cuProfilerStart);
ALIAS(cuCtxSetCacheConfig, cuProfilerStop);
