/* The pretended devices, which are all alike. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_DEVICES_H
#define WARPSPIN_CAPTURE_PRELOAD_DEVICES_H
#include "capture/preload/api.h"
#include "capture/preload/memory.h"

/* A bit for each device. */
typedef uint32_t DeviceSet;
static inline DeviceSet only_device(int device) { return (DeviceSet)1 << device; }

bool device_exists(int device);
/* Its own device and the peers that have enabled access or, for the host's memory, all. */
DeviceSet devices_that_reach(const Allocation *allocation);

#endif
