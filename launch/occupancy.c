/* Warps, registers, shared memory and barriers each limit the CTAs on an SM, and the lowest limit holds. */
#include "launch/occupancy.h"

#include "launch/device.h"
#include <glib.h>

enum { REGISTER_UNIT = 256, LAUNCH_CHECK_PARTITIONS = 4 };

static uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

static uint64_t shared_allocation(const Device *device, const CtaNeeds *needs) {
    return round_up((uint64_t)needs->shared + device->reserved_shared, device->shared_unit);
}

static unsigned register_limit(const Device *device, unsigned registers, unsigned warps) {
    if (registers == 0) return OCCUPANCY_UNLIMITED;
    uint64_t per_warp = round_up((uint64_t)registers * DEVICE_WARP_THREADS, REGISTER_UNIT);
    if (registers > DEVICE_THREAD_REGISTERS || per_warp * round_up(warps, LAUNCH_CHECK_PARTITIONS) > DEVICE_REGISTERS)
        return 0;
    unsigned partitions = device->register_partitions;
    return partitions * (unsigned)(DEVICE_REGISTERS / partitions / per_warp) / warps;
}

unsigned occupancy_carveout(const CtaNeeds *needs) {
    const Device *device = device_find(needs->arch);
    uint64_t allocation = shared_allocation(device, needs);
    if (needs->carveout >= 0 && (uint64_t)needs->carveout * 1024 >= allocation) return (unsigned)needs->carveout;
    /* Before Volta, a split that is too small gives way to the largest, not to the next. */
    return device_carveout_for(device, needs->carveout < 0 || device->arch < 70 ? UINT64_MAX : allocation);
}

unsigned occupancy_limit(const CtaNeeds *needs, OccupancyLimit limit) {
    const Device *device = device_find(needs->arch);
    g_assert(device && needs->threads);
    unsigned warps = (needs->threads - 1) / DEVICE_WARP_THREADS + 1;
    uint64_t allocation = shared_allocation(device, needs);
    switch (limit) {
    case LIMIT_WARPS: return needs->threads > DEVICE_CTA_THREADS ? 0 : device->warps / warps;
    case LIMIT_REGISTERS: return register_limit(device, needs->registers, warps);
    case LIMIT_SHARED:
        if (needs->shared > device->cta_shared * 1024) return 0;
        return allocation ? (unsigned)(occupancy_carveout(needs) * UINT64_C(1024) / allocation) : OCCUPANCY_UNLIMITED;
    case LIMIT_BARRIERS:
        return device->barrier_slots && needs->barriers ? device->barrier_slots / needs->barriers : OCCUPANCY_UNLIMITED;
    default: return device->ctas;
    }
}

unsigned occupancy_ctas(const CtaNeeds *needs) {
    unsigned ctas = OCCUPANCY_UNLIMITED;
    for (OccupancyLimit limit = 0; limit < LIMIT_COUNT; limit++) ctas = MIN(ctas, occupancy_limit(needs, limit));
    return ctas;
}

int64_t occupancy_shared_limit(const CtaNeeds *needs, unsigned ctas) {
    const Device *device = device_find(needs->arch);
    CtaNeeds trial = *needs;
    /* A carve-out that grows can make the count rise again with the size; that is no remedy for a CTA too large. */
    uint64_t most = device->cta_shared * UINT64_C(1024);
    if (occupancy_ctas(needs) < ctas)
        most = MIN(most, needs->shared / device->shared_unit * (uint64_t)device->shared_unit);
    for (int64_t shared = (int64_t)most; shared >= 0; shared -= device->shared_unit) {
        trial.shared = (uint32_t)shared;
        if (occupancy_ctas(&trial) >= ctas) return shared;
    }
    return -1;
}
