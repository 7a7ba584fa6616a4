/* Where addresses lead. */
#ifndef WARPSPIN_EXTRACT_MACHINE_PLACES_H
#define WARPSPIN_EXTRACT_MACHINE_PLACES_H
#include "extract/machine/machine.h"

/* A byte of memory, and the object around it. */
typedef struct {
    Space space;     /* SPACE_ANY for memory that no other thread can write */
    RunningCta *cta; /* the owner of shared memory */
    uint64_t address;
    uint64_t key;        /* see memory.h */
    uint64_t start, end; /* of the object, as addresses */
} Place;

static inline uint64_t object_key(const Place *place) { return place->key - (place->address - place->start); }

/* Within its object. The distance may have wrapped, to go back. */
static inline void move_place(Place *place, uint64_t distance) {
    place->address += distance;
    place->key += distance;
}

/* The value of an address operand, with its offset. */
Value address_of(const Step *step, unsigned index, unsigned lane);
/* False if no object holds the address. */
bool find_place(const Step *step, StateSpace state, uint64_t address, unsigned lane, Place *place);
/* As find_place, but reports an access that is misaligned or does not fit. */
bool check_place(Step *step, StateSpace state, uint64_t address, unsigned lane, uint64_t size, unsigned align,
                 Place *place);
/* The same for an address operand, which must be known. */
bool operand_place(Step *step, unsigned index, unsigned lane, StateSpace state, uint64_t size, unsigned align,
                   Place *place);
/* Reports a place in another CTA's shared memory, for an address that may name only the CTA's own. */
void require_own_cta(Step *step, const Place *place);
/* The same offset in the CTA of another rank; false, with a fault, if there is none. */
bool place_in_rank(Step *step, unsigned rank, Place *place);

/* An unknown address is followed to the value at each place that it may name, up to this many. */
enum { MOST_CANDIDATES = 64 };

/* Each lane's place, for an access of `size` bytes where lanes have addresses of their own. */
typedef struct {
    Place places[WARP_SIZE];
    Value addresses[WARP_SIZE];
    uint64_t spans[WARP_SIZE];   /* the bytes from its place that a lane may touch */
    uint64_t strides[WARP_SIZE]; /* of an unsure lane: from one address that it may name to the next */
    Lanes valid;                 /* those that have a place */
    Lanes unsure;                /* of these the address is unknown, and the place is the lowest that it may name */
    Lanes inside, aligned;       /* unsure lanes that are seen to be so without the solver */
    unsigned size, alignment;
    StateSpace state;
    bool unbounded; /* some address could be anything */
} Spread;

/* How many places an unsure lane may name. */
static inline uint64_t lane_candidates(const Spread *spread, unsigned lane) {
    return (spread->spans[lane] - spread->size) / spread->strides[lane] + 1;
}

static inline Value lane_address(const Spread *spread, unsigned lane) {
    return spread->unsure >> lane & 1 ? spread->addresses[lane] : known(spread->places[lane].address);
}

#endif
