/* The runtime's calls that describe the pretended device. */
#include "capture/preload/devices.h"
#include "capture/preload/modules.h"
#include "capture/preload/session.h"
#include "capture/preload/sharing.h"
#include "capture/preload/threads.h"
#include <stdio.h>

enum { CUDA_12, CUDA_13, NAME_SIZE = 256, FIRST_WITH_L2_CONTROL = 80, FIRST_WITH_MULTICAST = 90 };
enum { L2_SIZE = 50 << 20, L2_PERSISTING = L2_SIZE / 8 * 5, L2_WINDOW = 128 << 20 };
enum { MAPS_HOST_MEMORY = 8 };              /* cudaDeviceMapHost */
enum { PEER_ACCESS = 2, PEER_ATOMICS = 3 }; /* cudaDeviceP2PAttr */

/* One fact, as an attribute and as a field of cudaDeviceProp, whose layout changed with CUDA 13. */
typedef struct {
    int attribute; /* a cudaDeviceAttr, or 0 */
    unsigned offset[2], size;
    uint64_t value;
} Fact;

typedef struct {
    Fact at[128]; /* those after the last have size 0 */
} Facts;

bool device_exists(int device) {
    LOCK_SESSION;
    return device >= 0 && device < session()->devices;
}

static Facts device_facts(int number) {
    const Device *device = pretended_device();
    bool has_multicast = device->arch >= FIRST_WITH_MULTICAST && session()->devices > 1;
    bool has_l2_control = device->arch >= FIRST_WITH_L2_CONTROL;
    // clang-format off
    return (Facts){{
        {  0, {288, 288}, 8, PRETENDED_MEMORY},                              /* totalGlobalMem */
        {  8, {296, 296}, 8, DEVICE_DEFAULT_SHARED},                         /* sharedMemPerBlock */
        { 12, {304, 304}, 4, DEVICE_REGISTERS},                              /* regsPerBlock */
        { 10, {308, 308}, 4, DEVICE_WARP_THREADS},                           /* warpSize */
        { 11, {312, 312}, 8, INT32_MAX},                                     /* memPitch */
        {  1, {320, 320}, 4, DEVICE_CTA_THREADS},                            /* maxThreadsPerBlock */
        {  2, {324, 324}, 4, DEVICE_CTA_THREADS},                            /* maxThreadsDim */
        {  3, {328, 328}, 4, DEVICE_CTA_THREADS},
        {  4, {332, 332}, 4, DEVICE_BLOCK_Z},
        {  5, {336, 336}, 4, INT32_MAX},                                     /* maxGridSize */
        {  6, {340, 340}, 4, DEVICE_GRID_YZ},
        {  7, {344, 344}, 4, DEVICE_GRID_YZ},
        { 13, {348,   0}, 4, 1500000},                                       /* clockRate */
        {  9, {352, 352}, 8, 65536},                                         /* totalConstMem */
        { 75, {360, 360}, 4, device->arch / 10},                             /* major */
        { 76, {364, 364}, 4, device->arch % 10},                             /* minor */
        { 14, {368, 368}, 8, TEXTURE_ALIGNMENT},                             /* textureAlignment */
        { 16, {388, 384}, 4, pretended_sms()},                               /* multiProcessorCount */
        { 19, {400, 392}, 4, 1},                                             /* canMapHostMemory */
        { 31, {576, 560}, 4, 1},                                             /* concurrentKernels */
        { 33, {584, 568}, 4, (uint64_t)number + 1},                          /* pciBusID */
        { 40, {600, 584}, 4, 2},                                             /* asyncEngineCount */
        { 41, {604, 588}, 4, 1},                                             /* unifiedAddressing */
        { 36, {608,   0}, 4, 2500000},                                       /* memoryClockRate */
        { 37, {612, 592}, 4, 5120},                                          /* memoryBusWidth */
        { 38, {616, 596}, 4, L2_SIZE},                                       /* l2CacheSize */
        { 39, {624, 604}, 4, (uint64_t)device->warps * DEVICE_WARP_THREADS}, /* maxThreadsPerMultiProcessor */
        { 81, {640, 624}, 8, device_carveout_for(device, UINT64_MAX) << 10}, /* sharedMemPerMultiprocessor */
        { 82, {648, 632}, 4, DEVICE_REGISTERS},                              /* regsPerMultiprocessor */
        { 83, {652, 636}, 4, 1},                                             /* managedMemory */
        { 89, {676, 656}, 4, 1},                                             /* concurrentManagedAccess */
        { 95, {688, 668}, 4, device->arch >= 60},                            /* cooperativeLaunch */
        { 97, {696, 672}, 8, device->cta_shared << 10},                      /* sharedMemPerBlockOptin */
        {106, {712, 688}, 4, device->ctas},                                  /* maxBlocksPerMultiProcessor */
        {111, {720, 696}, 8, device->reserved_shared},                       /* reservedSharedMemPerBlock */
        { 91, {684, 664}, 4, 1},                                             /* canUseHostPointerForRegisteredMem */
        { 99, {728, 704}, 4, 1},                                             /* hostRegisterSupported */
        {115, {744, 720}, 4, 1},                                             /* memoryPoolsSupported */
        {119, {760, 736}, 4, HANDLE_FILE_DESCRIPTOR},                        /* memoryPoolSupportedHandleTypes */
        {125, {768, 744}, 4, 1},                                             /* ipcEventSupported */
        {103, {  0,   0}, 4, 1},                                             /* memory as a file descriptor */
        { 78, {628, 608}, 4, 1},                                             /* streamPrioritiesSupported */
        {102, {  0,   0}, 4, 1},                                             /* virtual memory management */
        {132, {  0,   0}, 4, has_multicast},
        {120, {772, 748}, 4, device->arch >= DEVICE_FIRST_WITH_CLUSTERS},    /* clusterLaunch */
        {108, {620, 600}, 4, has_l2_control ? L2_PERSISTING : 0},            /* persistingL2CacheMaxSize */
        {109, {716, 692}, 4, has_l2_control ? L2_WINDOW : 0},                /* accessPolicyMaxWindowSize */
        {107, {  0,   0}, 4, has_l2_control},                                /* generic compression */
        { 51, {376, 376}, 8, TEXTURE_PITCH_ALIGNMENT},                       /* texturePitchAlignment */
        { 30, {568, 552}, 8, TEXTURE_ALIGNMENT},                             /* surfaceAlignment */
        { 21, {408, 396}, 4, ARRAY_WIDTH},                                   /* maxTexture1D */
        { 77, {412, 400}, 4, ARRAY_LAYER_SIDE},                              /* maxTexture1DMipmap */
        { 69, {416,   0}, 4, TEXTURE_LINEAR_WIDTH},                          /* maxTexture1DLinear */
        { 22, {420, 404}, 4, ARRAY_WIDTH},                                   /* maxTexture2D */
        { 23, {424, 408}, 4, ARRAY_HEIGHT},
        { 73, {428, 412}, 4, ARRAY_LAYER_SIDE},                              /* maxTexture2DMipmap */
        { 74, {432, 416}, 4, ARRAY_LAYER_SIDE},
        { 70, {436, 420}, 4, ARRAY_WIDTH},                                   /* maxTexture2DLinear */
        { 71, {440, 424}, 4, TEXTURE_PITCHED_HEIGHT},
        { 72, {444, 428}, 4, TEXTURE_PITCH},
        { 45, {448, 432}, 4, ARRAY_LAYER_SIDE},                              /* maxTexture2DGather */
        { 46, {452, 436}, 4, ARRAY_LAYER_SIDE},
        { 24, {456, 440}, 4, ARRAY_3D_SIDE},                                 /* maxTexture3D */
        { 25, {460, 444}, 4, ARRAY_3D_SIDE},
        { 26, {464, 448}, 4, ARRAY_3D_SIDE},
        { 52, {480, 464}, 4, ARRAY_LAYER_SIDE},                              /* maxTextureCubemap */
        { 42, {484, 468}, 4, ARRAY_LAYER_SIDE},                              /* maxTexture1DLayered */
        { 43, {488, 472}, 4, ARRAY_MOST_LAYERS},
        { 27, {492, 476}, 4, ARRAY_LAYER_SIDE},                              /* maxTexture2DLayered */
        { 28, {496, 480}, 4, ARRAY_LAYER_SIDE},
        { 29, {500, 484}, 4, ARRAY_MOST_LAYERS},
        { 53, {504, 488}, 4, ARRAY_LAYER_SIDE},                              /* maxTextureCubemapLayered */
        { 54, {508, 492}, 4, ARRAY_MOST_CUBEMAPS},
        { 55, {512, 496}, 4, ARRAY_LAYER_SIDE},                              /* maxSurface1D */
        { 56, {516, 500}, 4, ARRAY_WIDTH},                                   /* maxSurface2D */
        { 57, {520, 504}, 4, ARRAY_HEIGHT},
        { 58, {524, 508}, 4, ARRAY_3D_SIDE},                                 /* maxSurface3D */
        { 59, {528, 512}, 4, ARRAY_3D_SIDE},
        { 60, {532, 516}, 4, ARRAY_3D_SIDE},
        { 61, {536, 520}, 4, ARRAY_LAYER_SIDE},                              /* maxSurface1DLayered */
        { 62, {540, 524}, 4, ARRAY_MOST_LAYERS},
        { 63, {544, 528}, 4, ARRAY_LAYER_SIDE},                              /* maxSurface2DLayered */
        { 64, {548, 532}, 4, ARRAY_LAYER_SIDE},
        { 65, {552, 536}, 4, ARRAY_MOST_LAYERS},
        { 66, {556, 540}, 4, ARRAY_LAYER_SIDE},                              /* maxSurfaceCubemap */
        { 67, {560, 544}, 4, ARRAY_LAYER_SIDE},                              /* maxSurfaceCubemapLayered */
        { 68, {564, 548}, 4, ARRAY_MOST_CUBEMAPS},
    }};
    // clang-format on
}

static CudaError get_properties(char *properties, int device, int layout) {
    LOCK_SESSION;
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    memset(properties, 0, layout == CUDA_12 ? 1032 : 1008);
    snprintf(properties, NAME_SIZE, "warpspin sm_%u", pretended_device()->arch);
    Facts facts = device_facts(device);
    for (const Fact *fact = facts.at; fact->size; fact++)
        if (fact->offset[layout]) memcpy(properties + fact->offset[layout], &fact->value, fact->size);
    return CUDA_OK;
}

EXPORT CudaError cudaGetDeviceProperties(void *properties, int device) {
    return get_properties(properties, device, CUDA_13);
}
EXPORT CudaError cudaGetDeviceProperties_v2(void *properties, int device) {
    return get_properties(properties, device, CUDA_12);
}

EXPORT CudaError cudaDeviceGetAttribute(int *value, int attribute, int device) {
    LOCK_SESSION;
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    *value = 0;
    Facts facts = device_facts(device);
    for (const Fact *fact = facts.at; fact->size; fact++)
        if (fact->attribute == attribute) *value = (int)fact->value;
    return CUDA_OK;
}
ALIAS(cudaDeviceGetAttribute, cuDeviceGetAttribute);

static CudaError answer(int *result, int value) {
    *result = value;
    return CUDA_OK;
}

EXPORT CudaError cudaGetDeviceCount(int *count) {
    LOCK_SESSION;
    return answer(count, session()->devices);
}
ALIAS(cudaGetDeviceCount, cuDeviceGetCount);
EXPORT CudaError cudaGetDevice(int *device) { return answer(device, host_thread()->device); }
EXPORT CudaError cudaSetDevice(int device) {
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    host_thread()->device = device;
    return CUDA_OK;
}
EXPORT CudaError cudaChooseDevice(int *device) { return answer(device, 0); }
/* No preference, which is the default. */
EXPORT CudaError cudaDeviceGetCacheConfig(int *preference) { return answer(preference, 0); }
EXPORT CudaError cudaGetDeviceFlags(int *flags) { return answer(flags, MAPS_HOST_MEMORY); }
EXPORT CudaError cudaDriverGetVersion(int *version) { return answer(version, PRETENDED_CUDA_VERSION); }
ALIAS(cudaDriverGetVersion, cudaRuntimeGetVersion);
ALIAS(cudaDriverGetVersion, cuDriverGetVersion);

/* By cudaLimit, with their defaults. */
static size_t limits[] = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};

EXPORT CudaError cudaDeviceGetLimit(size_t *value, unsigned limit) {
    LOCK_SESSION;
    if (limit >= LENGTH(limits)) return cuda_fail(CUDA_INVALID_VALUE);
    *value = limits[limit];
    return CUDA_OK;
}

EXPORT CudaError cudaDeviceSetLimit(unsigned limit, size_t value) {
    LOCK_SESSION;
    if (limit < LENGTH(limits)) limits[limit] = value;
    return CUDA_OK;
}

EXPORT CudaError cudaDeviceGetPCIBusId(char *text, int size, int device) {
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    snprintf(text, (size_t)size, "0000:%02X:00.0", (unsigned)device + 1);
    return CUDA_OK;
}

/* The devices are fully connected, as by NVLink. */
EXPORT CudaError cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    return device_exists(device) && device_exists(peer) ? answer(can, device != peer) : cuda_fail(CUDA_INVALID_DEVICE);
}

EXPORT CudaError cudaDeviceGetP2PAttribute(int *value, int attribute, int device, int peer) {
    if (!device_exists(device) || !device_exists(peer) || device == peer) return cuda_fail(CUDA_INVALID_DEVICE);
    return answer(value, attribute == PEER_ACCESS || attribute == PEER_ATOMICS);
}

static DeviceSet enabled_peers[MOST_DEVICES]; /* those that may access each device's memory */

DeviceSet devices_that_reach(const Allocation *allocation) {
    if (allocation->kind != MEMORY_DEVICE) return only_device(session()->devices) - 1;
    return only_device(allocation->device) | enabled_peers[allocation->device];
}

static CudaError set_peer_access(int peer, bool is_enabled) {
    LOCK_SESSION;
    int device = host_thread()->device;
    if (!device_exists(peer) || peer == device) return cuda_fail(CUDA_INVALID_DEVICE);
    bool was_enabled = enabled_peers[peer] & only_device(device);
    if (was_enabled == is_enabled) return cuda_fail(is_enabled ? CUDA_PEER_ALREADY_ENABLED : CUDA_PEER_NOT_ENABLED);
    enabled_peers[peer] ^= only_device(device);
    return CUDA_OK;
}

EXPORT CudaError cudaDeviceEnablePeerAccess(int peer) { return set_peer_access(peer, true); }
EXPORT CudaError cudaDeviceDisablePeerAccess(int peer) { return set_peer_access(peer, false); }
