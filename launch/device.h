/* What an SM of each architecture offers. */
#ifndef WARPSPIN_LAUNCH_DEVICE_H
#define WARPSPIN_LAUNCH_DEVICE_H
#include "base/arena.h"
#include "base/diag.h"
#include <stdint.h>

/* The same on every architecture. */
enum {
    DEVICE_WARP_THREADS = 32,
    DEVICE_CTA_THREADS = 1024,
    DEVICE_BLOCK_Z = 64,
    DEVICE_GRID_YZ = 65535,
    DEVICE_REGISTERS = 65536,
    DEVICE_THREAD_REGISTERS = 255,
    DEVICE_DEFAULT_SHARED = 48 * 1024, /* a CTA's, without opting in to more */
    DEVICE_PORTABLE_CLUSTER_CTAS = 8,  /* likewise */
    DEVICE_CLUSTER_CTAS = 16,
    DEVICE_FIRST_WITH_CLUSTERS = 90,
    DEVICE_MOST_SMS = 4096,
};

typedef struct {
    unsigned arch;
    unsigned warps, ctas;
    unsigned register_partitions;
    unsigned cta_shared;      /* KiB that one CTA can have */
    unsigned reserved_shared; /* bytes that the system adds to each CTA */
    unsigned shared_unit;     /* bytes */
    unsigned barrier_slots;   /* 0 where named barriers limit nothing */
    const int *carveouts;     /* KiB, ascending, ended by -1 */
} Device;

/* NULL if the architecture is not known. */
const Device *device_find(unsigned arch);
/* The oldest known device that is no older than `arch`, or NULL. */
const Device *device_at_least(unsigned arch);
/* From "sm_100a", "sm_100" or "100". On failure, fills diag and returns NULL. */
const Device *device_parse(Diag *diag, Loc loc, const char *text);

/* Whether the device runs PTX for `arch`, whose target ends in `suffix`: 'a', 'f' or anything else. */
bool device_runs(const Device *device, unsigned arch, char suffix);
unsigned device_default_sms(const Device *device);
/* KiB: the smallest carve-out that holds `bytes`, or else the largest. */
unsigned device_carveout_for(const Device *device, uint64_t bytes);
/* Accepts -1, for the largest. */
bool device_check_carveout(Diag *diag, Loc loc, const Device *device, int carveout);

#endif
