#include "capture/preload/attributes.h"

#include <glib.h>

int carveout_of_percent(int percent) {
    const Device *device = pretended_device();
    if (percent < 0 || percent >= 100 || device->arch < 70) return -1;
    return (int)device_carveout_for(device,
                                    device_carveout_for(device, UINT64_MAX) * UINT64_C(1024) * (unsigned)percent / 100);
}

Launch attributes_shape(const Kernel *kernel, const LaunchConfig *config) {
    Launch shape = {.grid = {config->grid.x, config->grid.y, config->grid.z},
                    .block = {config->block.x, config->block.y, config->block.z},
                    .shared = (uint32_t)MIN(config->shared, UINT32_MAX),
                    .carveout = kernel->carveout};
    memcpy(shape.cluster, kernel->cluster, sizeof shape.cluster);
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const LaunchAttribute *attribute = &config->attributes[i];
        switch (attribute->id) {
        case ATTRIBUTE_COOPERATIVE: shape.cooperative = attribute->value[0] != 0; break;
        case ATTRIBUTE_CLUSTER: memcpy(shape.cluster, attribute->value, sizeof shape.cluster); break;
        case ATTRIBUTE_PREFERRED_CLUSTER:
            memcpy(shape.preferred_cluster, attribute->value, sizeof shape.cluster);
            break;
        case ATTRIBUTE_CARVEOUT: shape.carveout = carveout_of_percent((int)attribute->value[0]); break;
        default: break;
        }
    }
    shape.explicit_cluster = shape.cluster[0] != 0;
    for (int axis = 1; axis < 3; axis++) {
        if (shape.cluster[0]) shape.cluster[axis] = MAX(shape.cluster[axis], 1);
        if (shape.preferred_cluster[0]) shape.preferred_cluster[axis] = MAX(shape.preferred_cluster[axis], 1);
    }
    if (memcmp(shape.cluster, shape.preferred_cluster, sizeof shape.cluster) == 0)
        memset(shape.preferred_cluster, 0, sizeof shape.cluster);
    return shape;
}

/* Those that are neither in the shape nor in the order tune caching, scheduling and how the host waits, and allow
 * nothing that was not possible before. A whole grid is in one memory synchronization domain. */
static const char *note_on(Arena *arena, const LaunchAttribute *attribute) {
    if (attribute->id == ATTRIBUTE_UPDATABLE_NODE && attribute->value[0])
        return "A kernel may change this launch through its graph node; such changes are outside the verdict.";
    bool is_known = attribute->id >= ATTRIBUTE_IGNORE && attribute->id <= ATTRIBUTE_CARVEOUT;
    if (is_known || attribute->id == ATTRIBUTE_NVLINK_SCHEDULING) return NULL;
    return arena_printf(arena, "Launch attribute %d is not known, and is outside the verdict.", attribute->id);
}

Strings attributes_notes(Arena *arena, const LaunchConfig *config) {
    Strings notes = {0};
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const char *note = note_on(arena, &config->attributes[i]);
        if (note) VEC_PUSH(arena, notes, note);
    }
    return notes;
}

bool attributes_allow_early_start(const LaunchConfig *config) {
    bool allowed = false;
    for (unsigned i = 0; i < config->attribute_count; i++)
        if (config->attributes[i].id == ATTRIBUTE_PROGRAMMATIC_SERIALIZATION) allowed = config->attributes[i].value[0];
    return allowed;
}

void *attribute_event(const LaunchAttribute *attribute, EdgeKind *kind) {
    struct {
        void *event;
        int flags, triggers_at_start;
    } value;
    memcpy(&value, attribute->value, sizeof value);
    if (attribute->id == ATTRIBUTE_COMPLETION_EVENT)
        *kind = EDGE_STARTED;
    else if (attribute->id == ATTRIBUTE_PROGRAMMATIC_EVENT)
        *kind = value.triggers_at_start ? EDGE_AT_START : EDGE_PROGRAMMATIC;
    else
        return NULL;
    return value.event;
}
