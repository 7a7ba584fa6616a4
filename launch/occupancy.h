/* How many CTAs an SM holds at once. */
#ifndef WARPSPIN_LAUNCH_OCCUPANCY_H
#define WARPSPIN_LAUNCH_OCCUPANCY_H
#include <stdint.h>

typedef struct {
    unsigned arch;
    int carveout; /* KiB; -1 for the largest */
    unsigned threads;
    unsigned registers; /* per thread; 0 leaves them out of account */
    uint32_t shared;    /* static and dynamic bytes */
    unsigned barriers;  /* named barriers in use */
} CtaNeeds;

typedef enum { LIMIT_CTAS, LIMIT_WARPS, LIMIT_REGISTERS, LIMIT_SHARED, LIMIT_BARRIERS, LIMIT_COUNT } OccupancyLimit;
#define OCCUPANCY_UNLIMITED UINT32_MAX

/* How many such CTAs one resource has room for. The architecture must be one that device_find knows. */
unsigned occupancy_limit(const CtaNeeds *needs, OccupancyLimit limit);
/* The carve-out in effect, in KiB: one that is too small for a single CTA grows. */
unsigned occupancy_carveout(const CtaNeeds *needs);
/* 0 if such a CTA cannot launch. */
unsigned occupancy_ctas(const CtaNeeds *needs);
/* The most shared bytes with which `ctas` such CTAs fit on an SM, or -1 if something else keeps them out. */
int64_t occupancy_shared_limit(const CtaNeeds *needs, unsigned ctas);

#endif
