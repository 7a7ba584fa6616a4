/* What a reader calls an mbarrier: by its variable if it has one of its own, and otherwise by its ring, its part of
 * that ring (full or empty) and its stage. */
#ifndef WARPSPIN_ANALYSIS_RINGS_H
#define WARPSPIN_ANALYSIS_RINGS_H
#include "skeleton/warps.h"

/* The mbarriers that play one part, a stage each. */
typedef struct RingPart {
    uint64_t address, stride;
    uint32_t stages;
    Site init;
    const char *name;               /* "full", "ring 2 empty"; NULL if it is known only by its address */
    unsigned ring;                  /* from 1, if that is in its name; otherwise 0 */
    const struct RingPart *partner; /* the other part of its ring, or NULL */
} RingPart;

typedef struct {
    VEC(RingPart) parts; /* by address */
    Map part_of;         /* from an mbarrier's address to 1 + the index of its part */
} Rings;

/* They keep no pointer into the skeleton's ops. */
const Rings *find_rings(Arena *arena, const Skeleton *skeleton);
/* NULL if nothing initializes an mbarrier there, or several lines do. */
const RingPart *ring_part_at(const Rings *rings, uint64_t address);
/* "ring 2 full[1]", "done", "shared+10320". Without `with_stage`, the name is that of all the part's stages. */
const char *mbarrier_name(Arena *arena, const Rings *rings, const Skeleton *skeleton, uint64_t address,
                          bool with_stage);

#endif
