/* What the attributes of a launch say about its shape and its order. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_ATTRIBUTES_H
#define WARPSPIN_CAPTURE_PRELOAD_ATTRIBUTES_H
#include "capture/preload/issue.h"
#include "launch/workload.h"

/* cudaLaunchAttributeID */
enum {
    ATTRIBUTE_IGNORE,
    ATTRIBUTE_ACCESS_POLICY,
    ATTRIBUTE_COOPERATIVE,
    ATTRIBUTE_SYNCHRONIZATION_POLICY,
    ATTRIBUTE_CLUSTER,
    ATTRIBUTE_CLUSTER_POLICY,
    ATTRIBUTE_PROGRAMMATIC_SERIALIZATION,
    ATTRIBUTE_PROGRAMMATIC_EVENT,
    ATTRIBUTE_PRIORITY,
    ATTRIBUTE_DOMAIN_MAP,
    ATTRIBUTE_DOMAIN,
    ATTRIBUTE_PREFERRED_CLUSTER,
    ATTRIBUTE_COMPLETION_EVENT,
    ATTRIBUTE_UPDATABLE_NODE,
    ATTRIBUTE_CARVEOUT,
    ATTRIBUTE_NVLINK_SCHEDULING = 16,
};

/* KiB, or -1 for the largest. */
int carveout_of_percent(int percent);

Launch attributes_shape(const Kernel *kernel, const LaunchConfig *config);
/* What a verdict must say of them. */
Strings attributes_notes(Arena *arena, const LaunchConfig *config);
/* Whether the launch may start once the kernel before it in its stream has triggered. */
bool attributes_allow_early_start(const LaunchConfig *config);
/* The handle of the event that the attribute records, and the edge that a wait for it gives; or NULL. */
void *attribute_event(const LaunchAttribute *attribute, EdgeKind *kind);

#endif
