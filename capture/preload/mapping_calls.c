/* Multicast objects, and the virtual memory calls by which a program gets at them. Only the driver has these.
 * A reserved range of addresses is one allocation, so memory can be mapped at only one place at a time. */
#include "capture/preload/devices.h"
#include "capture/preload/driver.h"
#include "capture/preload/sharing.h"

enum { GRANULARITY = 2 << 20, LARGEST_ALIGNMENT = 1 << 28 };
enum { LOCATION_DEVICE = 1 };   /* CUmemLocationType */
enum { ALLOCATION_PINNED = 1 }; /* CUmemAllocationType */

typedef struct Memory Memory;

/* CUmemAllocationProp */
typedef struct {
    int type, handle_types, location_type, device;
    void *windows_metadata;
    uint8_t flags[8]; /* compression among them, which changes no byte that a kernel sees */
} MemoryProperties;

/* Bytes of one device that a multicast object reaches. They are those of `memory`, or else at `address`. */
typedef struct {
    int device;
    size_t at, size; /* in the object */
    const Memory *memory;
    size_t offset;
    uint64_t address;
} Binding;

/* What a CUmemGenericAllocationHandle stands for. */
struct Memory {
    size_t size;
    int device;
    MemoryProperties properties;
    uint8_t *mapped; /* or NULL */
    size_t mapped_size;
    uint64_t share_id; /* once it is exported or imported */
    bool is_multicast;
    VEC(Binding) bindings;
};

static VEC(Memory *) memories;

static Memory *new_memory(Memory fields) {
    Memory *memory = arena_copy(session()->arena, &fields, sizeof fields);
    VEC_PUSH(session()->arena, memories, memory);
    return memory;
}

static uint64_t address_of(const Binding *binding) {
    if (!binding->memory) return binding->address;
    return binding->memory->mapped ? (uintptr_t)binding->memory->mapped + binding->offset : 0;
}

static Allocation *allocation_of(const Memory *memory) { return memory_near((uintptr_t)memory->mapped); }

static void forget_mappings(Allocation *allocation) {
    allocation->members.count = 0;
    allocation->mapped_end = allocation->mapped_size = 0;
}

/* Binding and mapping come in any order, so each change works out anew what the multicast addresses reach. */
static CudaError update_members(void) {
    VEC_EACH (memory, memories)
        if (allocation_of(*memory)) forget_mappings(allocation_of(*memory));
    VEC_EACH (memory, memories) {
        Allocation *allocation = allocation_of(*memory);
        if (!allocation) continue;
        size_t start = (size_t)((*memory)->mapped - allocation->bytes);
        allocation->mapped_end = MAX(allocation->mapped_end, start + (*memory)->mapped_size);
        allocation->mapped_size += (*memory)->mapped_size;
        VEC_EACH (binding, (*memory)->bindings)
            VEC_PUSH(session()->arena, allocation->members,
                     (MulticastMember){start + binding->at, binding->size, address_of(binding)});
    }
    return CUDA_OK;
}

EXPORT CudaError cuMemGetAllocationGranularity(size_t *granularity) { return ANSWER(granularity, GRANULARITY); }
ALIAS(cuMemGetAllocationGranularity, cuMulticastGetGranularity);

EXPORT CudaError cuMemAddressReserve(void **pointer, size_t size, size_t alignment) {
    if (alignment > LARGEST_ALIGNMENT || size > PRETENDED_MEMORY)
        stop_at_missing_call("cuMemAddressReserve of so large a size or alignment");
    return size ? cudaMalloc(pointer, size) : CUDA_INVALID_VALUE;
}

EXPORT CudaError cuMemAddressFree(void *pointer) { return cudaFree(pointer); }

EXPORT CudaError cuMemCreate(Memory **memory, size_t size, const MemoryProperties *properties) {
    LOCK_SESSION;
    if (properties->location_type != LOCATION_DEVICE) stop_at_missing_call("cuMemCreate for the host's memory");
    if (!device_exists(properties->device)) return CUDA_INVALID_DEVICE;
    if (!size || size % GRANULARITY) return CUDA_INVALID_VALUE;
    return ANSWER(memory, new_memory((Memory){.size = size, .device = properties->device, .properties = *properties}));
}

EXPORT CudaError cuMemGetAllocationPropertiesFromHandle(MemoryProperties *properties, const Memory *memory) {
    return properties && memory && !memory->is_multicast ? ANSWER(properties, memory->properties) : CUDA_INVALID_VALUE;
}

/* Memory lasts as long as it is mapped, and every device may access it. */
EXPORT CudaError cuMemRelease(const void *handle) { return handle ? CUDA_OK : CUDA_INVALID_VALUE; }
ALIAS(cuMemRelease, cuMemSetAccess);

EXPORT CudaError cuMemMap(uint8_t *pointer, size_t size, size_t offset, Memory *memory) {
    LOCK_SESSION;
    Allocation *allocation = memory_near((uintptr_t)pointer);
    if (!memory || size > memory->size || !allocation || !memory_holds(allocation, pointer, size))
        return CUDA_INVALID_VALUE;
    if (memory->mapped || offset) stop_at_missing_call("cuMemMap of memory that is mapped already, or from an offset");
    memory->mapped = pointer;
    memory->mapped_size = size;
    if (memory->share_id) sharing_expose(allocation);
    if (!memory->is_multicast) allocation->device = memory->device;
    return update_members();
}

EXPORT CudaError cuMemUnmap(uint8_t *pointer, size_t size) {
    LOCK_SESSION;
    Allocation *allocation = memory_near((uintptr_t)pointer);
    if (!allocation || !memory_holds(allocation, pointer, size)) return CUDA_INVALID_VALUE;
    memset(allocation->shadow + (pointer - allocation->bytes), BYTE_UNKNOWN, size);
    forget_mappings(allocation);
    VEC_EACH (memory, memories)
        if ((uintptr_t)(*memory)->mapped - (uintptr_t)pointer < size) (*memory)->mapped = NULL;
    return update_members();
}

/* All of a reserved range counts as shared once any memory in it is. */
EXPORT CudaError cuMemExportToShareableHandle(int *descriptor, Memory *memory, int type) {
    LOCK_SESSION;
    if (memory && memory->is_multicast) stop_at_missing_call("cuMemExportToShareableHandle of a multicast object");
    if (!descriptor || !memory || !(memory->properties.handle_types & type)) return CUDA_INVALID_VALUE;
    if (allocation_of(memory)) sharing_expose(allocation_of(memory));
    SharedHandle handle = {.kind = SHARED_PHYSICAL,
                           .device = memory->device,
                           .id = sharing_identify(&memory->share_id),
                           .size = memory->size};
    return sharing_write_descriptor(descriptor, type, handle);
}

/* Memory that the process has already keeps its handle, so that cuMemMap sees a second mapping of it. */
EXPORT CudaError cuMemImportFromShareableHandle(Memory **memory, intptr_t descriptor, int type) {
    LOCK_SESSION;
    if (!memory) return CUDA_INVALID_VALUE;
    SharedHandle handle = sharing_read_descriptor(descriptor, type, SHARED_PHYSICAL);
    VEC_EACH (known, memories)
        if ((*known)->share_id == handle.id) return ANSWER(memory, *known);
    MemoryProperties properties = {
        .type = ALLOCATION_PINNED, .handle_types = type, .location_type = LOCATION_DEVICE, .device = handle.device};
    Memory imported = {.size = handle.size, .device = handle.device, .properties = properties, .share_id = handle.id};
    return ANSWER(memory, new_memory(imported));
}

/* The start of CUmulticastObjectProp. */
typedef struct {
    unsigned devices;
    size_t size;
} MulticastProperties;

EXPORT CudaError cuMulticastCreate(Memory **object, const MulticastProperties *properties) {
    LOCK_SESSION;
    if (!properties->size || properties->size % GRANULARITY) return CUDA_INVALID_VALUE;
    return ANSWER(object, new_memory((Memory){.size = properties->size, .is_multicast = true}));
}

EXPORT CudaError cuMulticastAddDevice(const Memory *object, int device) {
    if (!object || !object->is_multicast) return CUDA_INVALID_VALUE;
    return device_exists(device) ? CUDA_OK : CUDA_INVALID_DEVICE;
}

static bool fits(size_t offset, size_t size, size_t room) { return offset <= room && size <= room - offset; }

static CudaError add_binding(Memory *object, Binding binding) {
    if (!object || !object->is_multicast || !fits(binding.at, binding.size, object->size)) return CUDA_INVALID_VALUE;
    VEC_PUSH(session()->arena, object->bindings, binding);
    return update_members();
}

EXPORT CudaError cuMulticastBindMem(Memory *object, size_t at, const Memory *memory, size_t offset, size_t size) {
    LOCK_SESSION;
    if (!memory || memory->is_multicast || !fits(offset, size, memory->size)) return CUDA_INVALID_VALUE;
    return add_binding(object, (Binding){memory->device, at, size, memory, offset, 0});
}

EXPORT CudaError cuMulticastBindAddr(Memory *object, size_t at, const void *pointer, size_t size) {
    LOCK_SESSION;
    const Allocation *allocation = memory_near((uintptr_t)pointer);
    if (!allocation || !memory_holds(allocation, pointer, size)) return CUDA_INVALID_VALUE;
    return add_binding(object, (Binding){allocation->device, at, size, NULL, 0, (uintptr_t)pointer});
}

EXPORT CudaError cuMulticastUnbind(Memory *object, int device, size_t at, size_t size) {
    LOCK_SESSION;
    if (!object) return CUDA_INVALID_VALUE;
    size_t before = object->bindings.count;
    object->bindings.count = 0;
    for (size_t i = 0; i < before; i++) {
        Binding binding = object->bindings.at[i];
        if (binding.device != device || binding.at - at >= size)
            object->bindings.at[object->bindings.count++] = binding;
    }
    return update_members();
}
