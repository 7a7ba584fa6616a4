/* Texture and surface objects, of both APIs. A handle is the address of a description; see launch/texture_object.h.
 * How a texture filters and addresses changes only the values that it gives, which are unknown anyway. */
#include "base/map.h"
#include "capture/preload/arrays.h"
#include "capture/preload/order.h"
#include "capture/preload/session.h"
#include "capture/preload/threads.h"

/* cudaResourceType and CUresourcetype */
enum { RESOURCE_ARRAY, RESOURCE_MIPMAPPED, RESOURCE_LINEAR, RESOURCE_PITCHED };

/* cudaResourceDesc, as far as CUDA 12 has it */
typedef struct {
    int type;
    void *memory; /* an array, or an address */
    ChannelFormat format;
    size_t width, height, pitch; /* the width of linear memory counts bytes */
} Resource;

/* The start of CUDA_RESOURCE_DESC */
typedef struct {
    int type;
    void *memory;
    int format;
    unsigned channels;
    size_t width, height, pitch;
} DriverResource;

static void add_array(TextureObject *object, const Array *array) {
    object->levels[object->level_count++] =
        (ByteRange){.address = (uintptr_t)array->memory->bytes, .size = array->memory->size};
}

/* [CUDA Runtime API, cudaCreateTextureObject] */
static CudaError add_linear_memory(TextureObject *texture, const Resource *resource) {
    size_t element_size = channel_format_size(&resource->format);
    if (!element_size) return CUDA_INVALID_CHANNEL_FORMAT;
    ByteRange texels = {.address = (uintptr_t)resource->memory, .size = resource->width};
    if (!memory_near(texels.address) || texels.address % TEXTURE_ALIGNMENT || !resource->width)
        return CUDA_INVALID_VALUE;
    if (texels.address < GLOBAL_START)
        order_stop("at a texture, because a launch cannot hold so low an address; link it with -pie");
    if (resource->type == RESOURCE_PITCHED) {
        texels = (ByteRange){texels.address, resource->width * element_size, resource->height, resource->pitch};
        if (resource->width > ARRAY_WIDTH || !texels.rows || texels.rows > TEXTURE_PITCHED_HEIGHT ||
            texels.pitch < texels.size || texels.pitch > TEXTURE_PITCH || texels.pitch % TEXTURE_PITCH_ALIGNMENT)
            return CUDA_INVALID_VALUE;
    } else if (resource->width / element_size > TEXTURE_LINEAR_WIDTH) {
        return CUDA_INVALID_VALUE;
    }
    texture->levels[texture->level_count++] = texels;
    return CUDA_OK;
}

static CudaError describe_texture(TextureObject *texture, const Resource *resource) {
    if (resource->type == RESOURCE_LINEAR || resource->type == RESOURCE_PITCHED)
        return add_linear_memory(texture, resource);
    if (resource->type == RESOURCE_ARRAY) {
        const Array *array = array_find(resource->memory);
        if (array) add_array(texture, array);
        return array ? CUDA_OK : CUDA_INVALID_HANDLE;
    }
    if (resource->type != RESOURCE_MIPMAPPED) return CUDA_INVALID_VALUE;
    const MipmappedArray *mipmapped = mipmapped_array_find(resource->memory);
    if (!mipmapped) return CUDA_INVALID_HANDLE;
    for (unsigned level = 0; level < mipmapped->level_count; level++) add_array(texture, mipmapped->levels[level]);
    return CUDA_OK;
}

static CudaError describe_surface(TextureObject *surface, const Resource *resource) {
    if (resource->type != RESOURCE_ARRAY) return CUDA_INVALID_VALUE;
    const Array *array = array_find(resource->memory);
    if (!array) return CUDA_INVALID_HANDLE;
    add_array(surface, array);
    surface->row_bytes = (uint32_t)array->size.x;
    surface->rows = (uint32_t)array->size.y;
    surface->slices = (uint32_t)array->size.z;
    return CUDA_OK;
}

static Map resource_numbers; /* by handle: 1 + an index */
static VEC(Resource) resources;

static CudaError create(void **handle, DescriptionKind kind, const Resource *resource) {
    LOCK_SESSION;
    if (!handle || !resource) return cuda_fail(CUDA_INVALID_VALUE);
    TextureObject object = {.magic = TEXTURE_OBJECT_MAGIC, .kind = kind};
    CudaError error =
        kind == DESCRIBES_TEXTURE ? describe_texture(&object, resource) : describe_surface(&object, resource);
    if (error) return cuda_fail(error);
    Allocation *description = memory_allocate(texture_object_size(&object), MEMORY_DEVICE);
    if (!description) return cuda_fail(CUDA_OUT_OF_MEMORY);
    description->is_object = true;
    memory_copy(description->bytes, &object, description->size, &(CopyOutcome){0});
    order_add_allocation(host_item(WORK_ALLOCATE), (Edges){0}, description);
    *handle = description->bytes;
    VEC_PUSH(session()->arena, resources, *resource);
    *map_slot(session()->arena, &resource_numbers, KEY((uintptr_t)*handle)) = (uint32_t)resources.count;
    return CUDA_OK;
}

/* NULL unless the handle is of a live object of that kind. */
static Allocation *find_object(const void *handle, DescriptionKind kind) {
    Allocation *description = memory_near((uintptr_t)handle);
    if (!description || !description->is_object || description->bytes != handle) return NULL;
    return ((const TextureObject *)handle)->kind == kind ? description : NULL;
}

/* CUDA does not promise that this waits for the object's users. What is left at its address tells a later one that it
 * is too late. */
static CudaError destroy(const void *handle, DescriptionKind kind) {
    LOCK_SESSION;
    if (!handle) return CUDA_OK;
    Allocation *description = find_object(handle, kind);
    if (!description) return cuda_fail(CUDA_INVALID_VALUE);
    order_add_allocation(host_item(WORK_FREE), (Edges){0}, description);
    memory_release_in_stream(description, host_thread());
    TextureObject remains = {.magic = TEXTURE_OBJECT_MAGIC, .kind = DESCRIBES_NOTHING};
    memory_copy(description->bytes, &remains, description->size, &(CopyOutcome){0});
    return CUDA_OK;
}

static CudaError get_resource(Resource *resource, const void *handle, DescriptionKind kind) {
    LOCK_SESSION;
    if (!resource || !find_object(handle, kind)) return cuda_fail(CUDA_INVALID_VALUE);
    *resource = resources.at[map_get(&resource_numbers, KEY((uintptr_t)handle)) - 1];
    return CUDA_OK;
}

/* A view may narrow the levels and layers; the texture still counts as reading them all. */
EXPORT CudaError cudaCreateTextureObject(void **texture, const Resource *resource, const void *sampling) {
    return sampling ? create(texture, DESCRIBES_TEXTURE, resource) : cuda_fail(CUDA_INVALID_VALUE);
}

EXPORT CudaError cudaCreateSurfaceObject(void **surface, const Resource *resource) {
    return create(surface, DESCRIBES_SURFACE, resource);
}

EXPORT CudaError cudaDestroyTextureObject(const void *texture) { return destroy(texture, DESCRIBES_TEXTURE); }
EXPORT CudaError cudaDestroySurfaceObject(const void *surface) { return destroy(surface, DESCRIBES_SURFACE); }

EXPORT CudaError cudaGetTextureObjectResourceDesc(Resource *resource, const void *texture) {
    return get_resource(resource, texture, DESCRIBES_TEXTURE);
}

EXPORT CudaError cudaGetSurfaceObjectResourceDesc(Resource *resource, const void *surface) {
    return get_resource(resource, surface, DESCRIBES_SURFACE);
}

static CudaError create_for_driver(void **handle, DescriptionKind kind, const DriverResource *given) {
    if (!given) return CUDA_INVALID_VALUE;
    Resource resource = {.type = given->type, .memory = given->memory};
    if (given->type == RESOURCE_LINEAR || given->type == RESOURCE_PITCHED) {
        ChannelFormat format = driver_channel_format(given->format, given->channels);
        if (!channel_format_size(&format)) return CUDA_INVALID_VALUE;
        resource = (Resource){given->type, given->memory, format, given->width, given->height, given->pitch};
    }
    return create(handle, kind, &resource);
}

EXPORT CudaError cuTexObjectCreate(void **texture, const DriverResource *resource, const void *sampling) {
    return sampling ? create_for_driver(texture, DESCRIBES_TEXTURE, resource) : CUDA_INVALID_VALUE;
}

EXPORT CudaError cuSurfObjectCreate(void **surface, const DriverResource *resource) {
    return create_for_driver(surface, DESCRIBES_SURFACE, resource);
}
